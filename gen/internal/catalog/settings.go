package catalog

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/suggest"
)

// SettingsSchema describes catalog.json, for editors and for readSettings.
//
//go:embed catalog.schema.json
var SettingsSchema []byte

func (c *Catalog) readSettings() error {
	rules, err := schema.Parse("catalog.schema.json", SettingsSchema)
	if err != nil {
		return err
	}
	f, err := schema.ReadFile(c.Path(SchemasDir, schema.CatalogFile))
	if err != nil {
		return err
	}
	var names []string
	for _, p := range rules.Root.Properties {
		names = append(names, p.Name)
	}
	for _, m := range f.Root.Members {
		if rules.Root.Property(m.Name) == nil {
			hint := "remove it"
			if likely := suggest.Closest(m.Name, names); likely != "" {
				hint = fmt.Sprintf("did you mean %q?", likely)
			}
			return schema.Errorf(m.Pos, "unknown setting %q; %s", m.Name, hint)
		}
	}
	rule, value := rules.Root.Property("typePrefix"), f.Root.Get("typePrefix")
	if value == nil {
		return schema.Errorf(f.Root.Pos, `typePrefix is missing; write {"typePrefix": %s}`, rule.Examples[0])
	}
	c.Prefix, _ = value.Text()
	c.PrefixPos = value.Pos
	if !rule.Pattern.Matcher.Match(c.Prefix) {
		return schema.Errorf(value.Pos, "typePrefix must be a string of names joined by dots, such as %s", rule.Examples[0])
	}
	return c.readIgnoredLints(f.Root.Get("ignoreLints"), rules.Root.Property("ignoreLints").Items)
}

// Heeded returns findings without the lints that the catalog ignores.
func (c *Catalog) Heeded(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return slices.Contains(c.ignoredLints, f.Rule) })
}

func (c *Catalog) readIgnoredLints(value *schema.Value, rule *schema.Node) error {
	if value == nil {
		return nil
	}
	if value.Raw[0] != '[' {
		return schema.Errorf(value.Pos, "ignoreLints must be an array of rule ids")
	}
	for _, item := range value.Items {
		if !slices.ContainsFunc(rule.Enum, func(id json.RawMessage) bool { return string(id) == item.Raw }) {
			return schema.Errorf(item.Pos, "only these lints can be ignored: %s", rule.Enum)
		}
		id, _ := item.Text()
		c.ignoredLints = append(c.ignoredLints, id)
	}
	return nil
}
