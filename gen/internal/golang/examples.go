package golang

// AllExamples is the function of an examples package that returns every example.
const AllExamples = "All"

// ExampleNames returns a function name for each example, given the stem of its file's name.
func ExampleNames(stems []string) []string {
	labels := make([]label, len(stems))
	for i, stem := range stems {
		labels[i].text = stem
	}
	b := &builder{Package: new(Package)}
	return b.distinct(labels, func(name string) string {
		if name == AllExamples {
			return name + "_"
		}
		return exported(name)
	}, "")
}
