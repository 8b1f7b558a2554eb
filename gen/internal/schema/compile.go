package schema

import (
	"net/url"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/eventcontract/eventcontract/gen/internal/ecma"
)

// maxSchemas limits the schemas in one file, because the compiler's time grows with their square.
const maxSchemas = 50_000

// compiler checks, resolves and compiles a set of files with the jsonschema package.
type compiler struct {
	*jsonschema.Compiler
	set     *fileSet
	reached map[*source]bool
}

func newCompiler(set *fileSet) *compiler {
	c := &compiler{jsonschema.NewCompiler(), set, map[*source]bool{}}
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(c)
	c.UseRegexpEngine(newLazyPattern)
	return c
}

// Load implements jsonschema.URLLoader.
func (c *compiler) Load(uri string) (any, error) {
	s, err := c.set.load(uri)
	if err != nil {
		return nil, err
	}
	if len(s.owner) > maxSchemas {
		return nil, Errorf(s.Root.Pos, "the file holds %d schemas, and the limit is %d; split it with \"$ref\"", len(s.owner), maxSchemas)
	}
	c.reached[s] = true
	return s.doc, nil
}

func (c *compiler) compile(location string) (*jsonschema.Schema, error) {
	compiled, err := c.Compile(location)
	if err != nil {
		return nil, c.explain(err)
	}
	return compiled, nil
}

// lazyPattern is a pattern that is compiled on first use. So a bad one is
// reported by the builder, which knows its position, and the format "regex",
// which the validator cannot be told to skip, accepts any text.
type lazyPattern struct {
	source  string
	compile func() (*Pattern, error)
}

func newLazyPattern(source string) (jsonschema.Regexp, error) {
	return &lazyPattern{source, sync.OnceValues(func() (*Pattern, error) { return compilePattern(source) })}, nil
}

func compilePattern(source string) (*Pattern, error) {
	re2, matcher, err := ecma.Compile(source)
	return &Pattern{Source: source, RE2: re2, Matcher: matcher}, err
}

func (p *lazyPattern) String() string { return p.source }

func (p *lazyPattern) MatchString(s string) bool {
	pattern, err := p.compile()
	if err != nil {
		return false
	}
	matched, _ := pattern.Matcher.TryMatch(s)
	return matched
}

// split parses one of the compiler's locations. The source is nil for a built-in meta-schema.
func (c *compiler) split(location string) (s *source, address, pointer string) {
	address, pointer, _ = strings.Cut(location, "#")
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	return c.set.byURL[address], address, pointer
}
