// Package storm runs a topology on an Apache Storm cluster.
package storm
