package schema

// TaggedDefinition returns the name of the definition that a union's branch
// refers to, if a discriminator has added a constraint on the tag beside that
// reference. Otherwise it returns "".
func (n *Node) TaggedDefinition() string {
	if n == nil || n.Ref == nil || n.AllOf == nil || n.written == nil || n.written.Get("allOf") != nil {
		return ""
	}
	return n.Ref.DefName
}
