package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onlooker/onlooker/internal/rpc"
)

func init() { root.AddCommand(newCertsCommand()) }

func newCertsCommand() *cobra.Command {
	var names []string
	cmd := &cobra.Command{
		Use:   "certs DIR",
		Short: "Make the certificate that separate services show to each other",
		Long: "Make a private CA and one certificate of its signing: DIR/ca.crt, DIR/tls.crt and DIR/tls.key.\n" +
			"Give the folder to every service with --mtls. A folder that has a key already is left alone.",
		Example: "  onlooker certs peers\n  onlooker serve capture --mtls peers --grpc-listen :7073",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := os.Stat(filepath.Join(args[0], rpc.KeyFile)); err == nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "Kept the certificate in", args[0])
				return nil
			}
			if err := rpc.Issue(args[0], names...); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "Wrote a certificate to", args[0])
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&names, "host", []string{rpc.PeerName}, "make it for this `name` or address instead, to use as a gateway's --tls-cert; repeatable")
	return cmd
}
