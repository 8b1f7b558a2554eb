package cesdk

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/wire"
)

const headerPrefix = "ce-"

// attributesOf returns the envelope of a request in binary mode, and nil if it has no ce- header.
func attributesOf(header http.Header) []ingress.Attribute {
	attributes := make([]ingress.Attribute, 0, len(header))
	for key, values := range header {
		if len(key) < len(headerPrefix) || !strings.EqualFold(key[:len(headerPrefix)], headerPrefix) {
			continue
		}
		name := strings.ToLower(key[len(headerPrefix):])
		for _, value := range values {
			attributes = append(attributes, ingress.Attribute{Name: name, Value: decodeHeader(name, value)})
		}
	}
	if len(attributes) == 0 {
		return nil
	}
	if contentType := header.Get("Content-Type"); contentType != "" {
		attributes = append(attributes, ingress.Attribute{Name: "datacontenttype", Value: contentType})
	}
	return sortAttributes(attributes)
}

// sortAttributes puts attributes that were read from a map in a fixed order,
// so that a quarantine recognizes a message that is delivered twice.
func sortAttributes(attributes []ingress.Attribute) []ingress.Attribute {
	slices.SortStableFunc(attributes, func(a, b ingress.Attribute) int { return strings.Compare(a.Name, b.Name) })
	return attributes
}

// mediaTypeOf returns a content type in lower case and without parameters.
func mediaTypeOf(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// isEventFormat reports whether a media type marks structured or batch mode.
func isEventFormat(mediaType string) bool {
	return strings.HasPrefix(mediaType, "application/cloudevents")
}

// decodeHeader undoes the quoting and the percent-encoding of the HTTP binding.
// The Go SDK applies neither, so a value that cannot have been encoded is kept
// unchanged: one with a stray %, or a URI that decoding would break.
func decodeHeader(name, value string) string {
	value = unquote(value)
	decoded, err := url.PathUnescape(value)
	if err != nil || decoded == value {
		return value
	}
	if (name == "source" || name == "dataschema") && !wire.URIReference.Valid(decoded) && wire.URIReference.Valid(value) {
		return value
	}
	return decoded
}

// unquote returns the content of an HTTP quoted-string, and any other value unchanged.
func unquote(value string) string {
	if !strings.HasPrefix(value, `"`) {
		return value
	}
	var content []byte
	for i := 1; i < len(value); i++ {
		switch last := i == len(value)-1; {
		case value[i] == '"' && last:
			return string(content)
		case value[i] == '"' || last:
			return value
		case value[i] == '\\':
			i++
		}
		content = append(content, value[i])
	}
	return value
}
