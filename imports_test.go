package eventcontract_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/eventcontract/eventcontract"
	// What each folder's packages may import beside the standard library. The first match counts.
	rules := []struct{ folder, allowed string }{
		{"/wire/fallback/", "/wire/ /internal/ecmaregexp/ github.com/dlclark/regexp2/"},
		{"/wire/", ""},
		{"/internal/ecmaregexp/", ""},
		{"/internal/batch/", ""},
		{"/internal/", "/* github.com/*"}, // helpers of tests
		{"/events/", "/ /wire/"},
		{"/examples/catalog/events/", "/ /wire/"},
		{"/ingress/", "/ /wire/ /ingress/*"},
		{"/transport/", "/ /wire/ /ingress/ /internal/batch/ /transport/* github.com/*"},
		{"/gen/", "/ /wire/* /schemas/ /internal/batch/ /internal/ecmaregexp/ /gen/* github.com/* golang.org/* go.yaml.in/*"},
		{"/examples/", "/*"},
		{"/", "/wire/ /internal/batch/"},
	}
	listing := goCommand(t, "", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	for line := range strings.Lines(strings.ReplaceAll(listing, module, "")) {
		pkg, imports, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		rule := 0
		for !strings.HasPrefix(pkg+"/", rules[rule].folder) {
			rule++
		}
		for path := range strings.SplitSeq(imports, " ") {
			host, _, _ := strings.Cut(path, "/")
			ok := imports == "" || host != "" && !strings.Contains(host, ".")
			for allowed := range strings.FieldsSeq(rules[rule].allowed) {
				prefix, wild := strings.CutSuffix(allowed, "*")
				ok = ok || path+"/" == allowed || wild && strings.HasPrefix(path+"/", prefix)
			}
			assert.True(t, ok, "%s/ imports %s/", pkg, path)
		}
	}
}
