// Package cron reads the cron expressions of Quartz and of Unix, and finds their fire times.
//
// Six or seven fields are Quartz: second, minute, hour, day of month, month, day of week (1 is Sunday), and perhaps a
// year. Five fields are Unix: minute, hour, day of month, month, day of week (0 is Sunday).
//
// At a clock change, a schedule for all 24 hours follows elapsed time. Any other fires once for each time that it
// names: at its first occurrence, or at the end of the gap that swallows it.
package cron
