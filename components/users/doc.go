// Package users holds a bolt that filters users and a sink that stores them, both built by constructor injection.
package users
