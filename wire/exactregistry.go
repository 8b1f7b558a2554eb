package wire

import (
	"math"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"
)

// The registry finds the rounded numbers of a pointer, slice or map by its
// address. That serves values that no [ExactNumbers] covers: a payload that is
// itself a slice or map, and a member that was copied into another struct. An
// entry is removed when its value has been collected, and most programs never add one.
var registry struct {
	entries sync.Map // from registryKey to *registration
	size    atomic.Int64
}

// minUnpacked is the size from which the runtime no longer packs allocations
// together. Whatever the registry holds is at least this large: if it were packed
// with a registered value, it would keep the value, and so itself, alive for ever.
const minUnpacked = 16

// registryKey is an address, padded to minUnpacked bytes.
type registryKey [minUnpacked / 8]uint64

func keyOf(value *byte) registryKey { return registryKey{uint64(uintptr(unsafe.Pointer(value)))} }

type registration struct {
	address registryKey
	value   weak.Pointer[byte]
	numbers *exactTable
}

// registrationSize estimates the memory of an entry, the runtime's records included.
const registrationSize = 256

// cloneApart copies a text that the registry may hold.
func cloneApart(text string) string {
	if text == "" {
		return ""
	}
	return unsafeString(append(make([]byte, 0, max(len(text), minUnpacked)), text...))
}

// addressOf returns what a pointer, slice or map refers to. It returns nil for
// any other value, and for an empty slice, whose address all empty slices share.
func addressOf[T any](value T) *byte {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Pointer, reflect.Map:
		return *(**byte)(unsafe.Pointer(&value))
	case reflect.Slice:
		if header := *(*[]byte)(unsafe.Pointer(&value)); len(header) > 0 {
			return unsafe.SliceData(header)
		}
		return nil
	default:
		return nil
	}
}

func register(value *byte, numbers *exactTable) {
	entry := &registration{keyOf(value), weak.Make(value), numbers}
	registry.size.Add(1)
	registry.entries.Store(entry.address, entry)
	runtime.AddCleanup(value, unregister, entry)
}

func unregister(entry *registration) {
	registry.entries.CompareAndDelete(entry.address, entry)
	registry.size.Add(-1)
}

func registered(value *byte) *exactTable {
	if value == nil {
		return nil
	}
	found, _ := registry.entries.Load(keyOf(value))
	// An address can be reused before the cleanup of its previous value has run.
	if entry, ok := found.(*registration); ok && entry.value.Value() == value {
		return entry.numbers
	}
	return nil
}

// RoundedFrom returns the text that a decoded number was rounded from. It
// returns "" if the number was not rounded, or has changed since.
func RoundedFrom(number *float64) string {
	if t := registered(addressOf(number)); t != nil && t.single.bits == math.Float64bits(*number) {
		return t.single.text
	}
	return ""
}
