// Package binding is the machinery behind package config: it reads flags, variables and YAML into [Values], fills
// structs from them with a [Binder], and keeps the secrets among them out of what is shown.
package binding
