package otelseal

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/roundseal/roundseal/keyring"
)

// ObserveKeyring reports file's health at each collection, until the registration
// is unregistered. The age is left out for a key with no seal_from, such as a bare
// secret. The gauges have no labels, so observe one file on each provider.
func ObserveKeyring(provider metric.MeterProvider, file *keyring.File) (metric.Registration, error) {
	if provider == nil {
		return nil, errNoProvider
	}
	if file == nil {
		return nil, errors.New("otelseal: the keyring is nil: check the error from keyring.Watch")
	}
	meter := provider.Meter(scope)
	failed, errFailed := meter.Int64ObservableGauge("roundseal.keyring.reload_failed",
		metric.WithDescription("1 while the keyring file cannot be loaded, so that older keys stay in use."))
	age, errAge := meter.Float64ObservableGauge("roundseal.keyring.sealing_key.age", metric.WithUnit("s"),
		metric.WithDescription("Time since the seal_from of the key that seals."))
	if err := errors.Join(errFailed, errAge); err != nil {
		return nil, err
	}
	return meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		var failing int64
		if file.Err() != nil {
			failing = 1
		}
		observer.ObserveInt64(failed, failing)
		if since, known := file.SealingSince(); known {
			observer.ObserveFloat64(age, max(time.Since(since), 0).Seconds())
		}
		return nil
	}, failed, age)
}
