// Package inspect reaches fields and methods of other libraries by name, where
// those libraries do not export them or this module should not import them.
// A name that a later version lacks gives a zero value or an error, never a panic.
package inspect

import (
	"fmt"
	"reflect"
)

// Field follows a path of field names through structs, pointers and interfaces.
// It returns the zero Value if there is no such field, or a pointer is nil.
func Field(v reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if v.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		found, ok := v.Type().FieldByName(name)
		if !ok {
			return reflect.Value{}
		}
		v, _ = v.FieldByIndexErr(found.Index) // It fails on a nil embedded pointer.
	}
	return v
}

// Is reports whether v exists and is assignable to T.
func Is[T any](v reflect.Value) bool {
	return v.IsValid() && v.Type().AssignableTo(reflect.TypeFor[T]())
}

// Pointer returns the named field of parent, or nil unless it has the type *T.
func Pointer[T any](parent any, name string) *T {
	if field := Field(reflect.ValueOf(parent), name); Is[*T](field) {
		return (*T)(field.UnsafePointer())
	}
	return nil
}

// Call calls a method that needs no arguments and whose last result is an error.
// It returns the first result and that error. Look the method up by a constant
// name, so that the linker can still remove unused methods.
func Call(method reflect.Value) (first reflect.Value, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("this version of the client is not supported: %v", problem)
		}
	}()
	results := method.Call(nil)
	if last := results[len(results)-1].Interface(); last != nil {
		err = last.(error)
	}
	return results[0], err
}
