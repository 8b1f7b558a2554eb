package golang

// Import is a package that generated code may refer to, beyond those that it always may.
type Import struct {
	Name, Path string
	Renamed    bool // the package may declare another name, so the import has to state it
}

// Imports returns the packages that the types come from.
func (p *Package) Imports() (imports []Import) {
	if p.Common != nil {
		imports = append(imports, Import{Name: CommonPackage, Path: p.Common.ImportPath})
	}
	return imports
}
