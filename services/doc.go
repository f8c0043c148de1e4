// Package services holds the business logic that the ready-made bolts are injected with.
package services
