package catalog

import (
	"fmt"
	"regexp"
)

// Other names load, so that a contract which exists can be described; `check` reports them.
var (
	usualPrefix = regexp.MustCompile(`^[a-z][a-z0-9_-]*(\.[a-z0-9][a-z0-9_-]*)+$`)
	usualName   = regexp.MustCompile(`^[a-z][a-z0-9]*([_-][a-z0-9]+)*$`)
)

// CheckPrefix returns an error if a type prefix is not as the convention has it.
func CheckPrefix(prefix string) error {
	if !usualPrefix.MatchString(prefix) {
		return fmt.Errorf("the type prefix %q is not a reverse DNS name in lower case; use one such as com.example.shop", prefix)
	}
	return nil
}

// CheckNaming returns an error if a version's folder is not named as the convention has it.
func (id ID) CheckNaming() error {
	for _, name := range []string{id.Domain, id.Event} {
		if !usualName.MatchString(name) {
			return fmt.Errorf("%q is not a name in lower case; use words joined by - or _, as in order/line-added/v1", name)
		}
	}
	return nil
}
