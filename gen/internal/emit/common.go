package emit

import (
	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// Common returns the files of a catalog's common package, by name.
func Common(common *golang.Common) (map[string][]byte, error) {
	p := &common.Package
	declarations, err := types(p)
	if err != nil {
		return nil, err
	}
	declarations.doc = "Package " + p.PackageName + " declares the types of the definitions in schemas/common. " +
		"Each event package has aliases for the ones that it uses, so a value can go from one event into another."
	table := new(file)
	table.line("// rules explain refusals, and check the keywords that the codecs do not.")
	table.rules("rules", p.Table)
	return sources(p, map[string]*file{
		"types.gen.go": declarations, "codec.gen.go": codecs(p), "schema.gen.go": table, "internal.gen.go": exportedCodecs(p),
	})
}

// exportedCodecs lets the versions call the codec methods. They are reached
// through an unexported type, which keeps them out of the documentation.
func exportedCodecs(p *golang.Package) *file {
	c := newCodec(p)
	c.line("// %s is for the generated event packages. Programs do not use it.\nvar %[1]s codecs\n\ntype codecs struct{}", golang.CommonCodecs)
	for _, t := range p.Types {
		if !c.hasMethods(t) {
			continue
		}
		c.line("\nfunc (codecs) %s(r *wire.Reader) %s { return %s(r) }", exportedMethod("decode", t), t.Name, c.decoderOf(t))
		c.line("\nfunc (codecs) %s(v *%s, w *wire.Writer) { %s }", exportedMethod("encode", t), t.Name, c.call(t, "encode", "v", "w"))
		if c.holdsTenant[t] {
			c.line("\nfunc (codecs) %s(v *%s, claims []string) []string { return %s }", exportedMethod("tenants", t), t.Name, c.call(t, "tenants", "v", "claims"))
		}
	}
	return &c.file
}

// commonName returns how a version refers to the declaration of a shared type.
func commonName(t *golang.Type) string { return golang.CommonPackage + "." + t.Shared.Name }

// sharedType declares a version's name for a type of the common package. The
// payload cannot be an alias, because it has methods that belong to its event.
func (f *file) sharedType(t *golang.Type, doc string, isPayload bool) {
	if isPayload {
		f.comment(doc + "\n\nIt has the fields of [" + commonName(t) + "], and converts to and from that type.")
		f.line("type %s %s\n", t.Name, commonName(t))
		if t.KeepsUnknown() {
			f.unknownMembersMethod(t, commonName(t)+"(v).UnknownMembers()")
		}
		return
	}
	f.comment(doc)
	f.line("type %s = %s\n", t.Name, commonName(t))
	if t.Enum == nil {
		return
	}
	f.line("// The values of %s.\nconst (", t.Name)
	for i, c := range t.Enum {
		f.comment(describe(c.Name, c.Doc, ""))
		f.line("%s = %s.%s", c.Name, golang.CommonPackage, t.Shared.Enum[i].Name)
	}
	f.line(")\n")
}

// aliases declares the further names that a type and its constants were released with.
func (f *file) aliases(t *golang.Type) {
	for _, alias := range t.Aliases {
		f.comment(describe(alias.Name, model.Doc{}, "was released as a type of its own, and is now the same as ["+t.Name+"]."))
		f.line("type %s = %s\n", alias.Name, t.Name)
		if len(alias.Constants) == 0 {
			continue
		}
		f.line("// The values of %s.\nconst (", alias.Name)
		for _, c := range t.Enum {
			if name := alias.Constants[c.Value]; name != "" {
				f.line("%s = %s", name, c.Name)
			}
		}
		f.line(")\n")
	}
}
