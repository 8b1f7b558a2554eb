package jsonvalue

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/eventcontract/eventcontract/wire"
)

// The forms of numbers in the core schema of YAML 1.2 (section 10.3.2).
var (
	yamlDecimal   = regexp.MustCompile(`^(?:(-)|\+)?(?:([0-9]+)(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?$`)
	yamlRadix     = regexp.MustCompile(`^(?:0o[0-7]+|0x[0-9a-fA-F]+)$`)
	yamlNonFinite = regexp.MustCompile(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

// kindsByTag lists the tags of the core schema, other than !!str.
var kindsByTag = map[string]wire.Kind{"!!null": wire.Null, "!!bool": wire.Boolean, "!!int": wire.Integer, "!!float": wire.Number}

// yamlScalar converts a scalar. The library's own conversion would round
// numbers, and follows YAML 1.1 for 010, 1_000 and dates.
func yamlScalar(n *yaml.Node) (*Value, error) {
	switch tagged := n.Style&yaml.TaggedStyle != 0; {
	case n.Style == 0:
		return plainScalar(n.Value)
	case !tagged || n.Tag == "!!str":
		return String(n.Value), nil
	case kindsByTag[n.Tag] == 0:
		return nil, unsupportedTag(n)
	}
	v, err := plainScalar(n.Value)
	if err == nil && !v.Is(kindsByTag[n.Tag]) {
		err = fmt.Errorf("this value is not a valid %s", n.Tag)
	}
	return v, err
}

func unsupportedTag(n *yaml.Node) error {
	return fmt.Errorf("the YAML tag %s has no meaning in JSON; remove it", n.Tag)
}

// plainScalar converts a scalar that has neither quotes nor a tag.
func plainScalar(text string) (*Value, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null(), nil
	case "true", "True", "TRUE":
		return Bool(true), nil
	case "false", "False", "FALSE":
		return Bool(false), nil
	}
	if !strings.ContainsAny(text[:1], "+-.0123456789") {
		return String(text), nil
	}
	if yamlNonFinite.MatchString(text) {
		return nil, fmt.Errorf("JSON has no number %s; remove it, or put it in quotes if it is text", text)
	}
	if yamlRadix.MatchString(text) {
		if len(text) > maxDigits {
			return nil, errNumberTooLong
		}
		n, _ := new(big.Int).SetString(text, 0)
		text = n.String()
	}
	parts := yamlDecimal.FindStringSubmatch(text)
	if parts == nil {
		return String(text), nil
	}
	sign, whole, fraction, exponent := parts[1], strings.TrimLeft(parts[2], "0"), parts[3]+parts[4], parts[5]
	raw := sign + cmp.Or(whole, "0") + strings.TrimSuffix(fraction, ".") + exponent
	return scalar(wire.KindOf(raw), raw), checkNumber(raw)
}
