package eventcontract

import (
	"bytes"
	"slices"

	"github.com/eventcontract/eventcontract/wire"
)

// wellFormed returns the one JSON value that text holds.
func wellFormed(text []byte, limits wire.Limits, show wire.Names) (string, error) {
	r := wire.NewReader(text, nil, limits)
	value := r.Skip()
	fault := r.Close()
	switch {
	case fault == nil:
		return value, nil
	case fault.Class == wire.TooLarge:
		return "", faultError(fault, StageLimit, "", show)
	}
	v := fault.Violation(string(text), show)
	// These faults leave the brackets their meaning, and the limit is the earlier stage.
	if slices.Contains([]string{"duplicate", "surrogate", "utf8"}, v.Rule) && depth(text) > limits.Depth() {
		return wellFormed(bytes.Repeat([]byte("["), limits.Depth()+1), limits, show)
	}
	return "", refuse(StageSyntax, v)
}

// depth returns how deep the brackets outside strings go.
func depth(text []byte) (deepest int) {
	level, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			level++
			deepest = max(deepest, level)
		case c == ']' || c == '}':
			level--
		}
	}
	return deepest
}

func showNone(int, string) bool { return false }
