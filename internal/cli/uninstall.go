package cli

import "github.com/spf13/cobra"

func uninstallCommand() *cobra.Command { return &cobra.Command{Use: "uninstall", Hidden: true} }
