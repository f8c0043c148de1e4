package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"go.uber.org/zap"

	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services/rules"
	"github.com/upspout/upspout/services/zookeeper"
)

var schema = rules.Schema[repository.User]{Plugin: "filter", Fields: []rules.Field[repository.User]{
	rules.Text("email", func(u repository.User) string { return u.Email }),
}}

func email(i int) string { return fmt.Sprintf("user%05d@mail.example", i) }

// equality returns rule i, which gives the user with address i a label.
func equality(i int, label string) rules.Rule {
	return rules.Rule{
		ID: strconv.Itoa(i), PluginName: "filter", SelectorID: "all", Sort: i, Handle: label,
		Conditions: []rules.Condition{{ParamType: "field", ParamName: "email", Operator: "=", ParamValue: email(i)}},
	}
}

func connect(server string) (*zookeeper.Session, error) {
	config := zookeeper.DefaultConfig()
	config.Servers = []string{server}
	return zookeeper.Open(config, zap.NewNop())
}

// A tree is n equality rules in ZooKeeper, each of which has its number as its label.
type tree struct {
	session *zookeeper.Session
	root    string
	n       int
	edits   int
}

func plant(ctx context.Context, session *zookeeper.Session, root string, n int) (*tree, error) {
	set := rules.Set{Plugins: []rules.Plugin{{Name: "filter"}}, Selectors: []rules.Selector{{ID: "all", PluginName: "filter"}}}
	for i := range n {
		set.Rules = append(set.Rules, equality(i, strconv.Itoa(i)))
	}
	editor, err := rules.NewEditor(rules.Config{Root: root}, session, schema)
	if err != nil {
		return nil, err
	}
	return &tree{session: session, root: root, n: n}, editor.Refresh(ctx, set)
}

// edit gives the probe a new label, by setting one node as zkCli would.
func (t *tree) edit(ctx context.Context) (label string, err error) {
	t.edits++
	label = "edit" + strconv.Itoa(t.edits)
	data, err := json.Marshal(equality(0, label))
	if err != nil {
		return "", err
	}
	return label, t.session.Commit(ctx, zookeeper.Set(t.root+"/rule/filter/all-0", data, zookeeper.AnyVersion))
}

// Reader follows a tree over a session of its own.
type Reader struct {
	*rules.Rules
	matcher *rules.Matcher[repository.User]
	session *zookeeper.Session
}

// Follow connects and loads the rules.
func Follow(ctx context.Context, server, root string) (r *Reader, err error) {
	r = new(Reader)
	if r.session, err = connect(server); err != nil {
		return nil, err
	}
	if r.Rules, err = rules.New(rules.Config{Root: root}, r.session, zap.NewNop(), schema); err == nil {
		r.matcher, err = rules.NewMatcher(r.Rules, schema)
	}
	if err == nil {
		err = r.Start(ctx)
	}
	if err != nil {
		r.session.Close()
		return nil, err
	}
	return r, nil
}

// Probe returns the label of the user whose rule is edited.
func (r *Reader) Probe() string { return r.matcher.Match(repository.User{Email: email(0)}).Label }

// Close stops following.
func (r *Reader) Close() {
	r.Stop()
	r.session.Close()
}
