package ecmaregexp

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

var (
	posixSyntax = regexp.MustCompile(`^\[:\^?[a-z]+:\]`)

	// leadingBracketSyntax matches the rest of a class that starts with "]", as
	// in [^]] or []a]. In ECMA-262 the second "]" would close nothing.
	leadingBracketSyntax = regexp.MustCompile(`^\](?:[^\\\[\]]|\\.|\[:\^?[a-z]+:\])*\]`)
)

// posixClass reads a member of a class such as [:alpha:], with its ASCII meaning.
func (p *parser) posixClass() (set string, ok bool) {
	name := posixSyntax.FindString(p.rest)
	if name == "" || !isPOSIXClass(name) || !strings.Contains(p.rest[len(name):], "]") {
		return "", false
	}
	p.eat(name)
	return explicit("[" + name + "]"), true
}

func isPOSIXClass(name string) bool {
	_, err := syntax.Parse("["+name+"]", syntax.Perl)
	return err == nil
}

// checkClassStart notes the classes that are valid ECMA-262, but surely were written for another dialect.
func (p *parser) checkClassStart() {
	if strings.HasPrefix(p.rest, ":") {
		if name := posixSyntax.FindString("[" + p.rest); name != "" && isPOSIXClass(name) {
			p.ambiguous(name + " lists those very characters; write [" + name + "] for the POSIX class")
		}
	}
	if strings.HasPrefix(p.rest, "][") || strings.HasPrefix(p.rest, "^][]") {
		p.ambiguous(`a "]" at the start of a class ends it; write \]`)
	}
}
