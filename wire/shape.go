package wire

import "sync/atomic"

// UnknownMemberPolicy says what [Reader.Next] does with a member that a shape does not declare.
type UnknownMemberPolicy uint8

// The policies for unknown members.
const (
	KeepUnknown   UnknownMemberPolicy = iota // keep it for Reader.Unknown
	RefuseUnknown                            // refuse the object
	ReportUnknown                            // stop at it, with Cursor.Member set to UnknownMember
)

// UnknownMember is the [Cursor.Member] of a member that the shape does not declare.
const UnknownMember = -1

// Shape lists the declared members of an object, for [Reader.Next]. It is
// indexed on first use, so declaring one costs nothing when a program starts.
type Shape struct {
	Unknown UnknownMemberPolicy
	Members []Member // in the order in which they are expected

	cache atomic.Pointer[shapeIndex]
}

// Member is a declared member of an object.
type Member struct {
	Name     string
	Required bool
}

// MapShape is the shape of an object that declares no member.
var MapShape = &Shape{Unknown: ReportUnknown}

type shapeIndex struct {
	nameTable
	required     uint64 // a bit for each of the first 64 members
	optional     uint64 // the same for the others
	requiredRest []int  // the required members after those
	policy       UnknownMemberPolicy
}

func (s *Shape) index() *shapeIndex {
	if index := s.cache.Load(); index != nil {
		return index
	}
	return s.buildIndex()
}

func (s *Shape) buildIndex() *shapeIndex {
	index := &shapeIndex{policy: s.Unknown}
	names := make([]string, len(s.Members))
	for n, m := range s.Members {
		names[n] = m.Name
		switch {
		case m.Required && n < 64:
			index.required |= 1 << n
		case m.Required:
			index.requiredRest = append(index.requiredRest, n)
		default:
			index.optional |= 1 << n
		}
	}
	index.nameTable = newNameTable(names, ":")
	s.cache.Store(index)
	return index
}

// Declares reports whether name is one of the shape's members.
func (s *Shape) Declares(name string) bool { return s.index().find(name, hashOf(name)) != notFound }
