package binding

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// These limits hold with aliases expanded.
const (
	maxDepth    = 32
	maxExpanded = 8 << 20
)

// parseYAML flattens a mapping into entries with dotted keys. Scalars keep the text that was typed, so that the
// field's type decides what "no" or "010" means. A key without a value sets nothing.
func parseYAML(data []byte, origin func(line int) string) ([]entry, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if err == nil && !isNull(second.Content[0]) {
		return nil, fmt.Errorf("line %d: a second document: give each profile a file of its own", second.Line)
	}
	root := document.Content[0]
	if isNull(root) {
		return nil, nil
	}
	if root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: want keys with values, such as \"key: value\"", root.Line)
	}
	f := flattener{origin: origin}
	err := f.mapping("", root, 0)
	return f.entries, err
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

type flattener struct {
	origin  func(line int) string
	entries []entry
	size    int
}

// enter follows an alias, and charges the node to the limits.
func (f *flattener) enter(node *yaml.Node, key string, depth int) (*yaml.Node, error) {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	f.size += len(key) + len(node.Value) + 16
	if depth > maxDepth {
		return nil, fmt.Errorf("line %d: nested deeper than the limit of %d levels", line, maxDepth)
	}
	if f.size > maxExpanded {
		return nil, fmt.Errorf("line %d: expands to more than the limit of 8 MiB", line)
	}
	return node, nil
}

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's own pairs, followed by those that it merges in with << and does not override.
func (f *flattener) pairs(node *yaml.Node, depth int) ([]pair, error) {
	var pairs []pair
	var merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		switch first, seen := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d: a key must be plain text", key.Line)
		case seen:
			return nil, fmt.Errorf("line %d: %q is already set on line %d", key.Line, key.Value, first)
		case key.ShortTag() != "!!merge":
			pairs = append(pairs, pair{key, value})
		case value.Kind == yaml.SequenceNode:
			merged = value.Content
		default:
			merged = []*yaml.Node{value}
		}
		lines[key.Value] = key.Line
		f.size += len(key.Value) + 1
	}
	for _, source := range merged {
		mapping, err := f.enter(source, "", depth+1)
		if err != nil {
			return nil, err
		}
		if mapping.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("line %d: << needs keys with values", source.Line)
		}
		inherited, err := f.pairs(mapping, depth+1)
		if err != nil {
			return nil, err
		}
		for _, p := range inherited {
			if _, seen := lines[p.key.Value]; !seen {
				lines[p.key.Value] = p.key.Line
				pairs = append(pairs, p)
			}
		}
	}
	return pairs, nil
}

func (f *flattener) mapping(prefix string, node *yaml.Node, depth int) error {
	pairs, err := f.pairs(node, depth)
	if err != nil {
		return err
	}
	for _, p := range pairs {
		key := join(prefix, p.key.Value)
		value, err := f.enter(p.value, key, depth+1)
		switch {
		case err != nil || isNull(value):
		case value.Kind == yaml.MappingNode && len(value.Content) > 0:
			err = f.mapping(key, value, depth+1)
		default:
			var text string
			text, err = f.text(value, depth+1)
			f.entries = append(f.entries, entry{Key: key, Value: text, Origin: f.origin(p.key.Line), Nested: value.Kind != yaml.ScalarNode})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// text returns a scalar as it is, and anything else as JSON.
func (f *flattener) text(node *yaml.Node, depth int) (string, error) {
	tree, err := f.tree(node, depth)
	if scalar, ok := tree.(string); ok || err != nil {
		return scalar, err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(tree)
	return strings.TrimSpace(text.String()), err
}

func (f *flattener) tree(node *yaml.Node, depth int) (any, error) {
	node, err := f.enter(node, "", depth)
	if err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			if items[i], err = f.tree(item, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	case yaml.MappingNode:
		pairs, err := f.pairs(node, depth)
		fields := map[string]any{}
		for _, p := range pairs {
			if err == nil && !isNull(p.value) {
				fields[p.key.Value], err = f.tree(p.value, depth+1)
			}
		}
		return fields, err
	default:
		return node.Value, nil
	}
}

func enclosed(text, open, closing string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, open) && strings.HasSuffix(text, closing)
}

// splitList reads a list that is written as a,b or, where items hold commas, as ["a", "b"].
func splitList(text string) ([]string, error) {
	var items []string
	if !enclosed(text, "[", "]") {
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items, nil
	}
	var nodes []yaml.Node
	if yaml.Unmarshal([]byte(text), &nodes) != nil {
		return nil, errors.New(`is not a list, such as a,b or ["a", "b"]`)
	}
	var f flattener
	for i := range nodes {
		item, err := f.text(&nodes[i], 0)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// splitMap reads a map that is written as a=1,b=2 or as {a: 1, b: 2}.
func splitMap(text, origin string) ([]entry, error) {
	malformed := errors.New("is not a map, such as a=1,b=2 or {a: 1, b: 2}")
	if enclosed(text, "{", "}") {
		entries, err := parseYAML([]byte(text), func(int) string { return origin })
		if err != nil {
			return nil, malformed
		}
		return entries, nil
	}
	items, err := splitList(text)
	if err != nil {
		return nil, malformed
	}
	var entries []entry
	for _, item := range items {
		key, value, ok := strings.Cut(item, "=")
		if !ok {
			return nil, malformed
		}
		entries = append(entries, entry{Key: strings.TrimSpace(key), Value: strings.TrimSpace(value), Origin: origin})
	}
	return entries, nil
}
