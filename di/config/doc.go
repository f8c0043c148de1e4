// Package config reads configuration from flags, the environment and YAML files, and binds it to structs.
//
// A key has one name in three spellings: database.url is the flag --database.url, the variable UPSPOUT_DATABASE_URL,
// and database: {url: ...} in upspout.yaml. A module declares a struct with di.Config, and a constructor takes it as a
// parameter. app.Main gathers the [Values] by itself; a program that embeds the engine calls [Load] or [Map].
//
// The field MinAge has the key min-age. These tags apply:
//
//	config:"name"      renames the key; "-" leaves the field out
//	config:",secret"   masks the value wherever it would be shown
//	help:"..."         describes the key
//	validate:"..."     rules of github.com/go-playground/validator
//
// A struct's method Validate() error, if it has one, is called once the rules hold.
package config
