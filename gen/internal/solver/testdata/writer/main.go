// The driver shows what generated packages write. Package gentest adds the variable codecs.
package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"

	"github.com/eventcontract/eventcontract"
)

// reply holds what Encode wrote, or nothing if it refused.
type reply struct {
	PassedOn json.RawMessage `json:",omitempty"` // for the event as it was read
	Rebuilt  json.RawMessage `json:",omitempty"` // for a new event with the same exported fields and attributes
}

type codec func(message []byte) reply

func run[T eventcontract.Payload[T]](message []byte) (r reply) {
	read, err := eventcontract.Decode[T](message)
	if err != nil {
		return r
	}
	r.PassedOn, _ = read.Encode()
	var data T
	copyExported(reflect.ValueOf(&data).Elem(), reflect.ValueOf(read.Data))
	e := eventcontract.New(read.Source, data)
	e.Subject, e.DataSchema = read.Subject, read.DataSchema
	for name, value := range read.Extensions() {
		e.SetExtension(name, value)
	}
	r.Rebuilt, _ = e.Encode()
	return r
}

// copyExported copies what a program could have set itself.
func copyExported(to, from reflect.Value) {
	switch kind := from.Kind(); {
	case kind == reflect.Struct && from.Type().PkgPath() != "time":
		for i := range from.NumField() {
			if to.Field(i).CanSet() {
				copyExported(to.Field(i), from.Field(i))
			}
		}
	case kind == reflect.Pointer && !from.IsNil():
		to.Set(reflect.New(from.Type().Elem()))
		copyExported(to.Elem(), from.Elem())
	case kind == reflect.Slice && !from.IsNil():
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copyExported(to.Index(i), from.Index(i))
		}
	case kind == reflect.Map && !from.IsNil():
		to.Set(reflect.MakeMap(from.Type()))
		for name, value := range from.Seq2() {
			copied := reflect.New(value.Type()).Elem()
			copyExported(copied, value)
			to.SetMapIndex(name, copied)
		}
	default:
		to.Set(from)
	}
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var request struct {
			Codec int
			Event json.RawMessage
		}
		if err := in.Decode(&request); err != nil {
			log.Fatal(err)
		}
		if err := out.Encode(codecs[request.Codec](request.Event)); err != nil {
			log.Fatal(err)
		}
	}
}
