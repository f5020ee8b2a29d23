package app

import (
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// earlierChannel returns a channel as it was before a change, but for its URL and secret, which the audit log lacks.
// A URL that the change set is removed: it may have been a mistake, or be meant only for the team that was set with it.
func (r *reverter) earlierChannel(c postgres.LoggedChange) *records.Channel {
	was, current := c.Before.(*records.Channel), r.base.Channel(c.Key.ID)
	is, _ := c.After.(*records.Channel)
	if current == nil || is == nil || was.URLRevision != is.URLRevision || was.Kind != current.Kind {
		if was.Origin != "" {
			r.leaveOut("The earlier URL and secret of channel %s are not kept anywhere. It sends nothing until you set its URL with `bulkhead channels update %[1]s --address-file FILE`.", was.Name)
		}
		return was.WithSecretsOf(nil)
	}
	if was.SecretRevision != is.SecretRevision {
		r.leaveOut("The earlier secret of channel %s is not kept anywhere, so the new one stays.", was.Name)
	}
	return was.WithSecretsOf(current)
}
