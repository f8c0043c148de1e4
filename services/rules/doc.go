// Package rules lets an operator change how tuples are filtered or routed while a program runs.
//
// The rules are plugins, selectors, rules and conditions in the tree that the Soul and ShenYu gateways keep in ZooKeeper,
// or in a watched file. Importing [Module] makes services.FilterService consult the plugin "filter". For tuples of another
// type, describe their fields in a [Schema], import [NewModule] of it, and take a [*Matcher].
package rules
