package rules

// Set is plugins, selectors and rules, as a file holds them.
type Set struct {
	Plugins   []Plugin   `json:"plugins" yaml:"plugins"`
	Selectors []Selector `json:"selectors" yaml:"selectors"`
	Rules     []Rule     `json:"rules" yaml:"rules"`
}

// Plugin names a group of selectors, and switches them on or off. Without it they have no effect.
type Plugin struct {
	Name    string `json:"name" yaml:"name"`
	Enabled *bool  `json:"enabled,omitempty" yaml:"enabled,omitempty"` // nil means true

	// These are kept for ShenYu, and play no part in matching.
	ID          string `json:"id,omitempty" yaml:"id,omitempty"`
	Config      string `json:"config,omitempty" yaml:"config,omitempty"`
	Role        string `json:"role,omitempty" yaml:"role,omitempty"`
	Sort        int    `json:"sort,omitempty" yaml:"sort,omitempty"`
	NamespaceID string `json:"namespaceId,omitempty" yaml:"namespaceId,omitempty"`
}

// Selector picks the tuples that its rules decide on. A tuple goes to the first selector that matches it, and no other.
type Selector struct {
	ID         string      `json:"id" yaml:"id"`
	PluginName string      `json:"pluginName" yaml:"pluginName"`
	Name       string      `json:"name,omitempty" yaml:"name,omitempty"`
	Enabled    *bool       `json:"enabled,omitempty" yaml:"enabled,omitempty"` // nil means true
	Sort       int         `json:"sort" yaml:"sort,omitempty"`                 // lowest first; ties go by ID
	Type       *int        `json:"type,omitempty" yaml:"type,omitempty"`       // 0: all tuples; 1: by Conditions; nil: 1 if there are any
	MatchMode  MatchMode   `json:"matchMode" yaml:"matchMode,omitempty"`
	Conditions []Condition `json:"conditionList,omitempty" yaml:"conditionList,omitempty"`
	Continued  *bool       `json:"continued,omitempty" yaml:"continued,omitempty"` // false: Handle, if set, decides in place of the rules
	Handle     string      `json:"handle,omitempty" yaml:"handle,omitempty"`

	// These are kept for ShenYu, and play no part in matching.
	PluginID     string `json:"pluginId,omitempty" yaml:"pluginId,omitempty"`
	Logged       bool   `json:"logged,omitempty" yaml:"logged,omitempty"`
	MatchRestful bool   `json:"matchRestful,omitempty" yaml:"matchRestful,omitempty"`
	NamespaceID  string `json:"namespaceId,omitempty" yaml:"namespaceId,omitempty"`
}

// Rule says what to do with the tuples of a selector that meet its conditions. The first rule that matches decides.
type Rule struct {
	ID         string      `json:"id" yaml:"id"`
	PluginName string      `json:"pluginName" yaml:"pluginName"`
	SelectorID string      `json:"selectorId" yaml:"selectorId"`
	Name       string      `json:"name,omitempty" yaml:"name,omitempty"`
	Enabled    *bool       `json:"enabled,omitempty" yaml:"enabled,omitempty"` // nil means true
	Sort       int         `json:"sort" yaml:"sort,omitempty"`                 // lowest first; ties go by ID
	MatchMode  MatchMode   `json:"matchMode" yaml:"matchMode,omitempty"`
	Conditions []Condition `json:"conditionDataList,omitempty" yaml:"conditionDataList,omitempty"`
	Handle     string      `json:"handle" yaml:"handle"` // "pass", "drop" or a label

	// These are kept for ShenYu, spelt as it spells them, and play no part in matching.
	Logged       bool   `json:"loged,omitempty" yaml:"loged,omitempty"`
	MatchRestful bool   `json:"matchRestful,omitempty" yaml:"matchRestful,omitempty"`
	NamespaceID  string `json:"namespaceId,omitempty" yaml:"namespaceId,omitempty"`
}

// Condition tests one field of a tuple.
type Condition struct {
	ParamType  string `json:"paramType" yaml:"paramType,omitempty"` // "field", which is the default, or one of ShenYu's
	ParamName  string `json:"paramName" yaml:"paramName,omitempty"`
	Operator   string `json:"operator" yaml:"operator"`
	ParamValue string `json:"paramValue" yaml:"paramValue,omitempty"`
}

// MatchMode says how conditions combine.
type MatchMode int

// With no conditions, a rule matches every tuple under And and none under Or.
const (
	And MatchMode = iota
	Or
)

// Entry is one node of the tree. Exactly one of its pointers is set; what it points to must not be changed.
type Entry struct {
	Path     string    `json:"path"` // below the root, such as "rule/filter/all-minors"
	Plugin   *Plugin   `json:"plugin,omitempty"`
	Selector *Selector `json:"selector,omitempty"`
	Rule     *Rule     `json:"rule,omitempty"`
}

// Verdict is the kind of an [Action].
type Verdict uint8

// The verdicts. A handle other than "pass" and "drop" is a label to route by.
const (
	Pass Verdict = iota
	Drop
	Route
)

func (v Verdict) String() string { return [...]string{"pass", "drop", "route"}[v] }

// Action is what the rules say to do with a tuple.
type Action struct {
	Verdict Verdict
	Label   string // for Route
	Path    string // of the entry that decided; empty if none matched, and the action is the default
}

func on(flag *bool) bool { return flag == nil || *flag }

func (s *Set) add(e Entry) {
	switch {
	case e.Plugin != nil:
		s.Plugins = append(s.Plugins, *e.Plugin)
	case e.Selector != nil:
		s.Selectors = append(s.Selectors, *e.Selector)
	case e.Rule != nil:
		s.Rules = append(s.Rules, *e.Rule)
	}
}
