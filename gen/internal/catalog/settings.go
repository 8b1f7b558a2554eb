package catalog

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/suggest"
)

// SettingsSchema describes catalog.json, for editors and for this package.
//
//go:embed catalog.schema.json
var SettingsSchema []byte

// The embedded schemas are the only list of the settings and of their values.
var (
	catalogRules = embeddedSchema(SettingsSchema)
	policyRules  = embeddedSchema(PolicySchema)
)

func embeddedSchema(text []byte) func() *schema.Node {
	return sync.OnceValue(func() *schema.Node {
		d, err := schema.Parse("settings.schema.json", text)
		if err != nil {
			panic(err)
		}
		return d.Root
	})
}

// settings is the object in catalog.json or policy.json, with the schema of that file.
type settings struct {
	*jsonvalue.Value
	rules *schema.Node
}

// readSettings reads a settings file and refuses unknown names. If a name
// belongs to the other kind of settings file, the error says so.
func readSettings(file string, rules, otherRules func() *schema.Node, otherFile string) (settings, error) {
	f, err := jsonvalue.ReadFile(file)
	if err != nil {
		return settings{}, err
	}
	s := settings{f.Root, rules()}
	if !s.IsObject() {
		return s, schema.Errorf(s.Pos, "the settings must be a JSON object")
	}
	var names []string
	for _, p := range s.rules.Properties {
		names = append(names, p.Name)
	}
	for _, m := range s.Members {
		switch {
		case slices.Contains(names, m.Name):
		case otherRules().Property(m.Name) != nil:
			return s, schema.Errorf(m.Pos, "the setting %q belongs in %s; move it there", m.Name, otherFile)
		case suggest.Closest(m.Name, names) != "":
			return s, schema.Errorf(m.Pos, "unknown setting %q; did you mean %q?", m.Name, suggest.Closest(m.Name, names))
		default:
			return s, schema.Errorf(m.Pos, "unknown setting %q; the settings are %s", m.Name, strings.Join(names[1:], ", "))
		}
	}
	return s, nil
}

// choice reads one of the words that a setting, or an item of it, may be.
func (s settings) choice(name string, value *jsonvalue.Value) (string, error) {
	rule := s.rules.Property(name)
	if rule.Items != nil {
		rule = rule.Items
	}
	var words []string
	for _, word := range rule.Enum {
		words = append(words, strings.Trim(string(word), `"`))
	}
	word, _ := value.Text()
	if slices.Contains(words, word) {
		return word, nil
	}
	hint := ""
	if likely := suggest.Closest(strings.TrimSuffix(word, "_TRANSITIVE"), words); likely != "" {
		hint = fmt.Sprintf("; did you mean %q?", likely)
	}
	return "", schema.Errorf(value.Pos, `%s takes only "%s"%s`, name, strings.Join(words, `", "`), hint)
}

// choices reads a setting that lists such words.
func (s settings) choices(name string) (words []string, err error) {
	value := s.Get(name)
	if value == nil {
		return nil, nil
	}
	if !value.IsArray() {
		return nil, schema.Errorf(value.Pos, "%s must be an array, such as [%s]", name, s.rules.Property(name).Items.Enum[0])
	}
	for _, item := range value.Items {
		word, err := s.choice(name, item)
		if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}

func (c *Catalog) readSettings() error {
	s, err := readSettings(c.Path(SchemasDir, schema.CatalogFile), catalogRules, policyRules, "the policy.json of one version's folder")
	if err != nil {
		return err
	}
	rule, value := s.rules.Property("typePrefix"), s.Get("typePrefix")
	if value == nil {
		return schema.Errorf(s.Pos, `typePrefix is missing; write {"typePrefix": %s}`, rule.Examples[0])
	}
	c.Prefix, _ = value.Text()
	c.PrefixPos = value.Pos
	if !rule.Pattern.Matcher.Match(c.Prefix) {
		return schema.Errorf(value.Pos, "typePrefix must be a string of names joined by dots, such as %s", rule.Examples[0])
	}
	if c.ignoredLints, err = s.choices("ignoreLints"); err != nil {
		return err
	}
	c.policy.Compatibility = Full
	return c.policy.override(s)
}

// WithoutIgnoredLints removes from findings the lints that catalog.json ignores.
func (c *Catalog) WithoutIgnoredLints(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return slices.Contains(c.ignoredLints, f.Rule) })
}
