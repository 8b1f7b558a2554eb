package catalog

import (
	"fmt"
	"regexp"
)

// Other names load, so that an existing contract can be described; `check` reports them.
var (
	conventionalPrefix = regexp.MustCompile(`^[a-z][a-z0-9_-]*(\.[a-z0-9][a-z0-9_-]*)+$`)
	conventionalName   = regexp.MustCompile(`^[a-z][a-z0-9]*([_-][a-z0-9]+)*$`)
)

// CheckPrefix returns an error if a type prefix does not follow the naming convention.
func CheckPrefix(prefix string) error {
	if !conventionalPrefix.MatchString(prefix) {
		return fmt.Errorf("the type prefix %q is not a reverse DNS name in lower case; use one such as com.example.shop", prefix)
	}
	return nil
}

// CheckNaming returns an error if a version's folder does not follow the naming convention.
func (id ID) CheckNaming() error {
	for _, name := range []string{id.Domain, id.Event} {
		if !conventionalName.MatchString(name) {
			return fmt.Errorf("%q is not a name in lower case; use words joined by - or _, as in order/line-added/v1", name)
		}
	}
	return nil
}
