//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	_ "buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate" // registers validate.proto
	"github.com/bufbuild/protocompile"
	protocgengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/pluginpb"
)

// protoFile builds the .proto file that one would write for a schema: enums,
// timestamps, one flat message for a union, and the constraints as protovalidate rules.
type protoFile struct {
	*api
	declarations bytes.Buffer
	count        int
}

// protobuf returns the .proto file of the event.
func (a *api) protobuf(c contract) []byte {
	f := protoFile{api: a}
	f.message("Event", a.components["Event"])
	return fmt.Appendf(nil, `syntax = "proto3";
package %s;
option go_package = "scratch/%s";
import "buf/validate/validate.proto";
import "google/protobuf/timestamp.proto";
%s`, c.name, c.protobuf(), &f.declarations)
}

func (f *protoFile) message(name string, s *apiSchema) {
	members := map[string]*apiSchema{}
	f.collect(s, members)
	var fields strings.Builder
	for i, member := range slices.Sorted(maps.Keys(members)) {
		schema := *f.resolve(members[member])
		if s.OneOf != nil || name == "Event" {
			schema.Enum = nil // A tag has another value in each branch, and attributes are text.
		}
		fieldType, rules := f.fieldType(&schema)
		switch {
		case !schema.Nullable && slices.Contains(s.Required, member):
		case schema.Type == "array" || schema.values != nil:
			rules = "ignore: IGNORE_IF_ZERO_VALUE " + rules
		default:
			fieldType = "optional " + fieldType
		}
		options := fmt.Sprintf("json_name = %q", member)
		if rules != "" {
			options += ", (buf.validate.field) = {" + rules + "}"
		}
		fmt.Fprintf(&fields, "  %s f%d = %[2]d [%s];\n", fieldType, i+1, options)
	}
	fmt.Fprintf(&f.declarations, "\nmessage %s {\n%s}\n", name, &fields)
}

// fieldType returns a schema's protobuf type and its rules, and declares the type if it must.
func (f *protoFile) fieldType(s *apiSchema) (name, rules string) {
	s = f.resolve(s)
	f.count++
	name = fmt.Sprintf("Type%d", f.count)
	switch {
	case s.Type == "array":
		item, itemRules := f.fieldType(s.Items)
		return "repeated " + item, ruleSet("repeated", "min_items", positive(&s.MinItems), "max_items", positive(s.MaxItems), "items", braced(itemRules))
	case s.values != nil:
		value, valueRules := f.fieldType(s.values)
		return "map<string, " + value + ">", ruleSet("map", "values", braced(valueRules))
	case s.Format == "date-time":
		return "google.protobuf.Timestamp", ""
	case s.Type == "string" && s.Enum != nil:
		values := []byte("UNSET = 0;")
		for i, value := range s.Enum {
			values = fmt.Appendf(values, " %s = %d;", bytes.Trim(value, `"`), i+1)
		}
		fmt.Fprintf(&f.declarations, "\nmessage %s { enum Value { %s } }\n", name, values)
		return name + ".Value", "enum: {defined_only: true}"
	case s.Type == "string":
		var pattern, hasFormat string
		if s.Pattern != "" {
			pattern = strconv.Quote(s.Pattern)
		}
		if slices.Contains([]string{"uuid", "uri", "email"}, s.Format) {
			hasFormat = "true"
		}
		return "string", ruleSet("string", "min_len", positive(&s.MinLength), "max_len", positive(s.MaxLength), "pattern", pattern, s.Format, hasFormat)
	case s.Type == "integer", s.Type == "number":
		name = map[string]string{"integer": "int64", "number": "double"}[s.Type]
		return name, ruleSet(name, "gte", string(s.Minimum), "lte", string(s.Maximum))
	case s.Type == "boolean":
		return "bool", ""
	}
	f.message(name, s)
	return name, ""
}

// ruleSet returns the rules of one kind, given as names and values. It leaves out those with no value.
func ruleSet(kind string, namesAndValues ...string) string {
	var rules []string
	for pair := range slices.Chunk(namesAndValues, 2) {
		if pair[1] != "" {
			rules = append(rules, pair[0]+": "+pair[1])
		}
	}
	if rules == nil {
		return ""
	}
	return kind + ": " + braced(strings.Join(rules, ", "))
}

func braced(text string) string {
	if text == "" {
		return ""
	}
	return "{" + text + "}"
}

func positive(n *int) string {
	if *cmp.Or(n, new(0)) == 0 {
		return ""
	}
	return strconv.Itoa(*n)
}

// compileProto returns what protoc-gen-go generates for a .proto file.
func compileProto(name string, source []byte) ([]byte, error) {
	compiler := protocompile.Compiler{Resolver: protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		if path == name {
			return protocompile.SearchResult{Source: bytes.NewReader(source)}, nil
		}
		imported, err := protoregistry.GlobalFiles.FindFileByPath(path)
		return protocompile.SearchResult{Desc: imported}, err
	})}
	files, err := compiler.Compile(context.Background(), name)
	if err != nil {
		return nil, err
	}
	// A round trip through bytes gives the options the types that the plugin expects.
	request := new(pluginpb.CodeGeneratorRequest)
	encoded, err := proto.Marshal(&pluginpb.CodeGeneratorRequest{FileToGenerate: []string{name}, ProtoFile: appendWithImports(nil, files[0])})
	if err := errors.Join(err, proto.Unmarshal(encoded, request)); err != nil {
		return nil, err
	}
	plugin, err := protogen.Options{}.New(request)
	if err != nil {
		return nil, err
	}
	return protocgengo.GenerateFile(plugin, plugin.FilesByPath[name]).Content()
}

// appendWithImports appends a file after all that it imports.
func appendWithImports(files []*descriptorpb.FileDescriptorProto, file protoreflect.FileDescriptor) []*descriptorpb.FileDescriptorProto {
	if slices.ContainsFunc(files, func(f *descriptorpb.FileDescriptorProto) bool { return f.GetName() == file.Path() }) {
		return files
	}
	for i := range file.Imports().Len() {
		files = appendWithImports(files, file.Imports().Get(i))
	}
	return append(files, protodesc.ToFileDescriptorProto(file))
}
