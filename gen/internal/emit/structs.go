package emit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/atombender/go-jsonschema/pkg/generator"
	"github.com/atombender/go-jsonschema/pkg/schemas"
)

// structField is one field of a struct declaration.
type structField struct {
	name, goType, doc string
	tag               string // the value of its json tag, if it has one
}

// jsonTag returns the tag for a member, or none if a tag cannot express its name.
// Generated code needs no tags: they are for tools that reflect on the struct.
func jsonTag(member string, required bool) string {
	if member == "" || strings.ContainsFunc(member, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~", r)
	}) {
		return ""
	}
	switch {
	case !required:
		return member + ",omitzero"
	case member == "-":
		return "-,"
	}
	return member
}

// noComment is the description of a field that has none. It keeps go-jsonschema
// from making up a comment, and is removed from what that prints.
const noComment = "eventcontract:no-comment"

type noLoader struct{}

func (noLoader) Load(string, string) (*schemas.Schema, error) {
	return nil, errors.New("a generated struct has no references")
}

// declareStruct has go-jsonschema print a struct. It is handed a flat object
// whose keys only set the order, with every name and type already decided.
func (f *file) declareStruct(name, doc string, fields []structField) error {
	f.comment(doc)
	if len(fields) == 0 {
		f.line("type %s struct{}\n", name)
		return nil
	}
	object := &schemas.ObjectAsType{Type: schemas.TypeList{"object"}, Properties: map[string]*schemas.Type{}}
	for i, field := range fields {
		extension := &schemas.GoJSONSchemaExtension{Identifier: &field.name, Type: &field.goType, Pointer: new(false)}
		if field.tag != "" {
			extension.ExtraTags = map[string]string{"json": field.tag}
		}
		object.Properties[fmt.Sprintf("%09d", i)] = &schemas.Type{Description: cmp.Or(field.doc, noComment), GoJSONSchemaExtension: extension}
	}
	var warning error
	printer, err := generator.New(generator.Config{
		OnlyModels: true, Loader: noLoader{}, Warner: func(text string) { warning = errors.New(text) },
		SchemaMappings: []generator.SchemaMapping{{PackageName: "p", RootType: name, OutputName: "struct"}},
	})
	if err == nil {
		err = printer.AddFile(name, &schemas.Schema{ObjectAsType: object})
	}
	if err != nil {
		return fmt.Errorf("declaring %s: %w", name, err)
	}
	sources, err := printer.Sources()
	if err = errors.Join(err, warning); err != nil {
		return fmt.Errorf("declaring %s: %w", name, err)
	}
	_, declaration, _ := bytes.Cut(sources["struct"], []byte("package p\n\n"))
	f.line("%s", bytes.ReplaceAll(declaration, []byte("\t// "+noComment+"\n"), nil))
	return nil
}
