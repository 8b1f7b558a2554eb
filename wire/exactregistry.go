package wire

import (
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
	entries sync.Map // from uintptr to *registration
	size    atomic.Int64
}

type registration struct {
	address uintptr
	value   weak.Pointer[byte]
	numbers *exactTable
}

// registrationSize estimates the memory of an entry, the runtime's records included.
const registrationSize = 256

// cloneApart copies a text that the registry may hold. The runtime packs
// allocations under 16 bytes together, and a text that was packed with its own
// value would keep that value, and so its entry, alive for ever.
func cloneApart(text string) string {
	if text == "" {
		return ""
	}
	const minUnpacked = 16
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
	entry := &registration{uintptr(unsafe.Pointer(value)), weak.Make(value), numbers}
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
	found, _ := registry.entries.Load(uintptr(unsafe.Pointer(value)))
	// An address can be reused before the cleanup of its previous value has run.
	if entry, ok := found.(*registration); ok && entry.value.Value() == value {
		return entry.numbers
	}
	return nil
}
