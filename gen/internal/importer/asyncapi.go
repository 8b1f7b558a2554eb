package importer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// follow returns what a part of the document stands for. If a reference leads nowhere, it notes that and returns nil.
func (s *source) follow(v *jsonvalue.Value) *jsonvalue.Value {
	target, err := s.Follow(v)
	if failure, ok := errors.AsType[*schema.Error](err); ok {
		s.note(failure.Pos, "left out a part of the document: %s", failure.Message)
	} else if err != nil {
		s.note(v.Pos, "left out a part of the document: %v", err)
	}
	return target
}

// referencedName returns the name of what v refers to, or "" if v is no reference or leads nowhere.
func (s *source) referencedName(v *jsonvalue.Value) string {
	if ref := v.Get("$ref"); ref != nil {
		if target, err := s.Resolve(ref); err == nil {
			return target.DefinitionName()
		}
	}
	return ""
}

// addMessages adds each message once, wherever AsyncAPI 2 or 3 lets it stand.
func (s *source) addMessages() {
	seen := map[*jsonvalue.Value]bool{}
	var add func(key string, v *jsonvalue.Value)
	add = func(key string, v *jsonvalue.Value) {
		message, err := s.Follow(v)
		if err == nil && (message == nil || seen[message]) {
			return
		}
		seen[message] = true
		key = cmp.Or(key, s.referencedName(v))
		if !message.Get("oneOf").IsArray() {
			s.addMessage(key, v)
		}
		for _, alternative := range message.Get("oneOf").Elements() {
			add("", alternative)
		}
	}
	components := s.follow(s.file.Root.Get("components"))
	for _, m := range s.follow(components.Get("messages")).Entries() {
		add(m.Name, m.Value)
	}
	for _, m := range slices.Concat(s.follow(s.file.Root.Get("channels")).Entries(), s.follow(components.Get("channels")).Entries()) {
		channel, before := s.follow(m.Value), len(s.Messages)
		for _, entry := range s.follow(channel.Get("messages")).Entries() {
			add(entry.Name, entry.Value)
		}
		add("", s.follow(channel.Get("subscribe")).Get("message"))
		add("", s.follow(channel.Get("publish")).Get("message"))
		for _, message := range s.Messages[before:] {
			if message.Name == "" || placeholderName.MatchString(message.Name) {
				message.Name = channelParameter.ReplaceAllString(m.Name, "")
			}
		}
	}
	s.splitByType()
	s.dropRepeats()
}

// splitByType replaces each message that allows several type strings, and is not named after one, with a message for each.
func (s *source) splitByType() {
	var messages []*Message
	for _, m := range s.Messages {
		if m.Skipped != nil || len(m.Types) == 0 || slices.Contains(m.Types, m.Type) {
			messages = append(messages, m)
			continue
		}
		for _, eventType := range m.Types {
			one := *m
			one.Type = eventType
			one.Examples = slices.DeleteFunc(slices.Clone(m.Examples), func(e Example) bool {
				return e.IsEvent && cmp.Or(e.Value.Get("type").Str(), eventType) != eventType
			})
			messages = append(messages, &one)
		}
	}
	s.Messages = messages
}

var (
	// placeholderName matches the keys that converters and generators give to a channel's unnamed messages.
	placeholderName  = regexp.MustCompile(`(?i)^(?:(?:publish|subscribe)\.?)?message(?:\.?\d+)?$`)
	channelParameter = regexp.MustCompile(`\{[^}]*\}`)
)

// dropRepeats removes the copies of a message that bundlers leave in each channel.
func (s *source) dropRepeats() {
	seen := map[[3]string]bool{}
	s.Messages = slices.DeleteFunc(s.Messages, func(m *Message) bool {
		if m.Skipped != nil {
			return false
		}
		key := [3]string{cmp.Or(m.Type, m.Name), m.payload.value.Pos.File, m.payload.value.Canonical()}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// addMessage adds the Message Object that the document lists under key.
func (s *source) addMessage(key string, v *jsonvalue.Value) {
	m := &Message{Name: key, Pos: v.Pos}
	s.Messages = append(s.Messages, m)
	message, err := s.Follow(v)
	if err != nil {
		m.Skipped = err
		return
	}
	m.Pos, message = message.Pos, s.withTraits(message)
	name := message.Get("name").Str()
	m.Name, m.Folder = cmp.Or(name, message.Get("messageId").Str(), key), message.Get("x-folder").Str()
	s.classPrefixes[strings.ToLower(notAlphanumeric.ReplaceAllString(m.Folder, ""))] = true
	m.title, m.description = message.Get("title").Str(), joinParagraphs(message.Get("summary").Str(), message.Get("description").Str())
	payload := message.Get("payload")
	m.Name = cmp.Or(m.Name, s.referencedName(payload))
	if m.Skipped = s.checkIsJSON(m, message); m.Skipped != nil {
		return
	}
	if m.Skipped = s.describe(m, payload, s.headerAttributes(message.Get("headers"))); m.Skipped != nil {
		return
	}
	if m.Type == "" && !strings.ContainsFunc(name, unicode.IsSpace) {
		m.Type = name
	}
	if m.Type == "" && reverseDNSType.MatchString(m.Name) {
		m.Type = m.Name
	}
	var examples []Example
	for _, example := range s.follow(message.Get("examples")).Elements() {
		if example = s.follow(example); example.Get("payload") != nil {
			value := example.Get("payload")
			examples = append(examples, Example{example.Get("name").Str(), value, m.isEvent})
		} else if example.Len() > 0 && example.Get("headers") == nil { // AsyncAPI 2.0 let the payload stand alone.
			examples = append(examples, Example{Value: example, IsEvent: m.isEvent})
		}
	}
	m.Examples = append(examples, m.Examples...)
}

var (
	notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)
	classPrefix     = regexp.MustCompile(`^[A-Za-z0-9]+?V[0-9]+`)
)

// isClassName reports whether a title is one that our own documents give a
// schema for other languages' generators: the version's folder, then a name.
func (s *source) isClassName(title string) bool {
	prefix := classPrefix.FindString(title)
	return prefix != "" && s.classPrefixes[strings.ToLower(prefix)]
}

// reverseDNSType matches a message's key if it can only be a type string, as com.example.order.placed.v1 is.
var reverseDNSType = regexp.MustCompile(`^[a-z]+(?:\.[\w-]+){2,}\.v\d+$`)

// withTraits returns a message with the members that its traits give it. In
// AsyncAPI 2 a trait overrides the message, and in AsyncAPI 3 the message wins.
func (s *source) withTraits(message *jsonvalue.Value) *jsonvalue.Value {
	merged, traitsWin := message, strings.HasPrefix(strings.Trim(s.file.Root.Get("asyncapi").Raw, `"`), "2")
	for _, trait := range message.Get("traits").Elements() {
		for _, m := range s.follow(trait).Entries() {
			switch earlier := merged.Get(m.Name); {
			case m.Name == "headers" && earlier != nil:
				merged = merged.With(m.Name, allOf(earlier, m.Value))
			case traitsWin || message.Get(m.Name) == nil:
				merged = merged.With(m.Name, m.Value)
			}
		}
	}
	return merged
}

// checkIsJSON returns an error unless a message has a JSON payload with a JSON Schema.
func (s *source) checkIsJSON(m *Message, message *jsonvalue.Value) error {
	if payload := message.Get("payload"); payload == nil || payload.Is(wire.Null) {
		return schema.Errorf(m.Pos, "it has no payload")
	}
	if err := checkSchemaFormat(message.Get("schemaFormat")); err != nil {
		return err
	}
	contentType := cmp.Or(message.Get("contentType"), s.file.Root.Get("defaultContentType"))
	if text := contentType.Str(); text != "" && !strings.Contains(strings.ToLower(text), "json") {
		return schema.Errorf(contentType.Pos, "its content type is %s, not JSON", text)
	}
	return nil
}

var jsonSchemaFormat = regexp.MustCompile(`(?i)^\s*application/(?:vnd\.aai\.asyncapi|vnd\.oai\.openapi|schema\+|json|yaml)`)

func checkSchemaFormat(format *jsonvalue.Value) error {
	if text := format.Str(); text != "" && !jsonSchemaFormat.MatchString(text) {
		return schema.Errorf(format.Pos, "its schema is in the format %s, not JSON Schema", text)
	}
	return nil
}

// unwrapFormat returns the schema in a Multi Format Schema Object of AsyncAPI 3, and any other value as it is.
func unwrapFormat(v *jsonvalue.Value) (*jsonvalue.Value, error) {
	if v.Get("schema") == nil || v.Get("schemaFormat") == nil && v.Len() > 1 {
		return v, nil
	}
	return v.Get("schema"), checkSchemaFormat(v.Get("schemaFormat"))
}

// attributeHeader matches the header of a CloudEvents attribute in the bindings for Kafka, HTTP and AMQP.
var attributeHeader = regexp.MustCompile(`(?i)^(?:ce[-_]|cloudevents[:_])(.+)$`)

// headerAttributes returns a schema for the attributes among a message's headers, or nil if there are none.
func (s *source) headerAttributes(headers *jsonvalue.Value) *jsonvalue.Value {
	parts, err := s.conjuncts(headers)
	if err != nil {
		s.note(headers.Pos, "left out the headers: %v", err)
	}
	var attributes []*jsonvalue.Value
	for _, part := range parts {
		properties, others := jsonvalue.Object(), []string(nil)
		for _, m := range part.Get("properties").Entries() {
			if match := attributeHeader.FindStringSubmatch(m.Name); match != nil {
				properties = properties.With(strings.ToLower(match[1]), m.Value)
			} else if !strings.EqualFold(m.Name, "content-type") {
				others = append(others, m.Name)
			}
		}
		if others != nil {
			s.note(part.Pos, "left out the headers that are not CloudEvents attributes: %s", strings.Join(others, ", "))
		}
		var required []*jsonvalue.Value
		for _, name := range part.Get("required").Elements() {
			if match := attributeHeader.FindStringSubmatch(name.Str()); match != nil {
				required = append(required, jsonvalue.String(strings.ToLower(match[1])))
			}
		}
		if properties.Len() > 0 {
			attributes = append(attributes, jsonvalue.Object(jsonvalue.Field("required", jsonvalue.Array(required...)), jsonvalue.Field("properties", properties)))
		}
	}
	if attributes == nil {
		return nil
	}
	return allOf(attributes...)
}

// joinParagraphs joins two texts, unless one of them holds the other.
func joinParagraphs(first, second string) string {
	first, second = strings.TrimSpace(first), strings.TrimSpace(second)
	switch {
	case strings.Contains(second, first):
		return second
	case strings.Contains(first, second):
		return first
	}
	return first + "\n\n" + second
}
