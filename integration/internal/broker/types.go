package broker

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// This file has as much of the AMQP 1.0 type system as performatives need.
// Messages are read and written by go-amqp.

// A symbol is AMQP's ASCII name type.
type symbol string

// A list holds AMQP values of any type. Its accessors give the zero value for
// a field that is missing, null or of another type.
type list []any

// A composite is a list with a numeric descriptor, such as a performative.
type composite struct {
	code   uint64
	fields list
}

func field[T any](l list, i int) (value T) {
	if i < len(l) {
		value, _ = l[i].(T)
	}
	return value
}

func (l list) has(i int) bool      { return i < len(l) && l[i] != nil }
func (l list) number(i int) uint32 { return uint32(field[uint64](l, i)) }
func (l list) text(i int) string   { return field[string](l, i) }
func (l list) flag(i int) bool     { return field[bool](l, i) }
func (l list) inner(i int) list    { return field[composite](l, i).fields }

// Type codes. Adding wide to the code of a sized type gives its form with four-byte sizes.
const (
	codeDescribed = 0x00
	codeNull      = 0x40
	codeTrue      = 0x41
	codeFalse     = 0x42
	codeUint0     = 0x43
	codeUlong0    = 0x44
	codeList0     = 0x45
	codeUbyte     = 0x50
	codeSmallLong = 0x53
	codeBool      = 0x56
	codeUshort    = 0x60
	codeUint      = 0x70
	codeUlong     = 0x80
	codeBinary    = 0xa0
	codeString    = 0xa1
	codeSymbol    = 0xa3
	codeList      = 0xc0
	codeMap       = 0xc1
	wide          = 0x10
)

var errMalformed = errors.New("malformed AMQP value")

// decode reads one value. Numbers become uint64, symbols strings, maps lists of
// keys and values in turn, and arrays nil.
func decode(b []byte) (value any, rest []byte, err error) {
	if len(b) == 0 {
		return nil, nil, errMalformed
	}
	switch code, b := b[0], b[1:]; {
	case code == codeDescribed:
		pair, rest, err := decodeValues(b, 2)
		return composite{field[uint64](pair, 0), field[list](pair, 1)}, rest, err
	case code == codeNull:
		return nil, b, nil
	case code == codeTrue || code == codeFalse:
		return code == codeTrue, b, nil
	case code == codeUint0 || code == codeUlong0:
		return uint64(0), b, nil
	case code == codeList0:
		return list{}, b, nil
	case code < codeUbyte:
		return nil, nil, errMalformed
	case code < codeBinary:
		n, rest, err := decodeNumber(b, 1<<(code>>4-codeUbyte>>4))
		if code == codeBool {
			return n == 1, rest, err
		}
		return n, rest, err
	default:
		return decodeSized(code, b)
	}
}

func decodeSized(code byte, b []byte) (value any, rest []byte, err error) {
	width := 1
	if code&wide != 0 {
		width = 4
	}
	size, b, err := decodeNumber(b, width)
	if err != nil || size > uint64(len(b)) {
		return nil, nil, errMalformed
	}
	body, rest := b[:size], b[size:]
	switch code &^ wide {
	case codeBinary:
		return body, rest, nil
	case codeString, codeSymbol:
		return string(body), rest, nil
	case codeList, codeMap:
		count, body, err := decodeNumber(body, width)
		if err != nil {
			return nil, nil, err
		}
		values, _, err := decodeValues(body, count)
		return values, rest, err
	}
	return nil, rest, nil
}

func decodeValues(b []byte, count uint64) (values list, rest []byte, err error) {
	for range count {
		var value any
		if value, b, err = decode(b); err != nil {
			return nil, nil, err
		}
		values = append(values, value)
	}
	return values, b, nil
}

func decodeNumber(b []byte, width int) (n uint64, rest []byte, err error) {
	if len(b) < width {
		return 0, nil, errMalformed
	}
	for _, digit := range b[:width] {
		n = n<<8 | uint64(digit)
	}
	return n, b[width:], nil
}

func encode(b []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(b, codeNull)
	case bool:
		if v {
			return append(b, codeTrue)
		}
		return append(b, codeFalse)
	case uint8:
		return append(b, codeUbyte, v)
	case uint16:
		return binary.BigEndian.AppendUint16(append(b, codeUshort), v)
	case uint32:
		return binary.BigEndian.AppendUint32(append(b, codeUint), v)
	case uint64:
		return binary.BigEndian.AppendUint64(append(b, codeUlong), v)
	case []byte:
		return encodeSized(b, codeBinary, v)
	case string:
		return encodeSized(b, codeString, []byte(v))
	case symbol:
		return encodeSized(b, codeSymbol, []byte(v))
	case composite:
		b = append(b, codeDescribed, codeSmallLong, byte(v.code))
		if len(v.fields) == 0 {
			return append(b, codeList0)
		}
		body := binary.BigEndian.AppendUint32(nil, uint32(len(v.fields)))
		for _, f := range v.fields {
			body = encode(body, f)
		}
		return encodeSized(b, codeList, body)
	}
	panic(fmt.Sprintf("broker: cannot encode a %T", value))
}

func encodeSized(b []byte, code byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(b, code|wide), uint32(len(body))), body...)
}
