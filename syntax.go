package eventcontract

import "github.com/eventcontract/eventcontract/wire"

// wellFormed returns the one JSON value that text holds.
func wellFormed(text []byte, limits wire.Limits, show wire.NameFilter) (string, error) {
	r := wire.NewReader(text, nil, limits)
	value := r.RawString()
	fault := r.Close()
	switch {
	case fault == nil:
		return value, nil
	case fault.Class == wire.TooLarge:
		return "", faultError(fault, StageLimit, "", show)
	}
	return "", faultError(fault, StageSyntax, string(text), show)
}

func showNone(int, string) bool { return false }
