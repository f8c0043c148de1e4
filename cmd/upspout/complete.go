package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// complete has the shell complete a flag's value. Where the project can't be read, a completion offers nothing.
func complete(cmd *cobra.Command, flag string, values cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, values))
}

func directories(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func openProject(cmd *cobra.Command) (*project.Project, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return project.Open(cmd.Context(), workDir)
}

// typeNames completes the last type of a list, by its short or its qualified name.
func typeNames(cmd *cobra.Command, _ []string, typed string) (matches []string, _ cobra.ShellCompDirective) {
	cut := strings.LastIndexAny(typed, ",*[]") + 1
	if p, err := openProject(cmd); err == nil {
		for _, name := range p.TypeNames() {
			short := name[strings.LastIndexByte(name, '.')+1:]
			if strings.HasPrefix(name, typed[cut:]) {
				matches = append(matches, typed[:cut]+name)
			} else if strings.HasPrefix(short, typed[cut:]) {
				matches = append(matches, typed[:cut]+short)
			}
		}
	}
	return matches, cobra.ShellCompDirectiveNoFileComp
}

func topologies(cmd *cobra.Command) []*project.Topology {
	p, err := openProject(cmd)
	if err != nil {
		return nil
	}
	program, err := p.Load(cmd.Context(), project.Query{Topologies: true})
	if err != nil {
		return nil
	}
	found, _ := program.Topologies()
	return found
}

func topologyNames(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	for _, t := range topologies(cmd) {
		if t.Name != "" {
			names = append(names, t.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func nodeNames(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	chosen := cmd.Flag("topology").Value.String()
	for _, t := range topologies(cmd) {
		for _, node := range t.Nodes {
			if node.Name != "" && node.Emits != nil && (chosen == "" || chosen == t.Name) {
				names = append(names, node.Name+"\t"+project.Show(node.Emits))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
