package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/roundseal/roundseal/internal/deadline"
	"github.com/roundseal/roundseal/internal/storehint"
)

// Check returns a sentence for each way in which the servers, as set up now, can
// lose a claim, and how to mend it. In a cluster it asks every node. It changes
// nothing. A guard calls it by itself, and logs what it says.
//
// Check also tries EVAL and WAIT, which some hosted services lack. It is an error if
// Options.Replicas is set and one is refused, since every claim then fails. Records
// need EVAL too, but a program may do without them, so only a guard's log tells of that.
//
// Any other error means that a server could not be asked: Check needs the INFO command.
func (s *Store) Check(ctx context.Context) (risks []string, err error) {
	risks, err = deadline.Enforce(ctx, func() ([]string, error) {
		found, err := s.risks(ctx)
		if err != nil {
			return nil, err
		}
		return found, s.tryCommands(ctx)
	})
	if err != nil && !errors.Is(err, storehint.ErrRefused) {
		return nil, fmt.Errorf("redisstore: cannot check the server: %w", err)
	}
	return risks, err
}

func (s *Store) risks(ctx context.Context) (risks []string, err error) {
	sharded, ok := s.client.(interface {
		ForEachShard(context.Context, func(context.Context, *redis.Client) error) error
	})
	if !ok {
		return s.serverRisks(ctx, s.client)
	}
	if _, ring := s.client.(*redis.Ring); ring {
		risks = append(risks, "a Ring moves keys when a shard is down, and the new shard has none of their claims: use one server, Sentinel or a cluster")
	}
	var mu sync.Mutex
	err = sharded.ForEachShard(ctx, func(ctx context.Context, node *redis.Client) error {
		found, err := s.serverRisks(ctx, node)
		mu.Lock()
		defer mu.Unlock()
		for _, risk := range found {
			risks = append(risks, node.Options().Addr+": "+risk)
		}
		return err
	})
	slices.Sort(risks)
	return risks, err
}

// serverRisks prefers INFO, because hosted servers often refuse CONFIG.
func (s *Store) serverRisks(ctx context.Context, server redis.UniversalClient) (risks []string, err error) {
	text, err := server.Info(ctx).Result()
	if err != nil {
		return nil, err
	}
	info := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		info[name] = value
	}

	if policy := info["maxmemory_policy"]; policy != "noeviction" && info["maxmemory"] != "0" {
		risks = append(risks, fmt.Sprintf("maxmemory-policy is %q, so a full server evicts claims: set it to noeviction", policy))
	}
	if info["aof_enabled"] != "1" {
		risks = append(risks, "appendonly is off, so a restart loses the claims since the last snapshot: turn it on, with appendfsync always")
	} else if config, err := server.ConfigGet(ctx, "*appendfsync*").Result(); err != nil {
		risks = append(risks, "appendfsync cannot be read, and unless it is always, a crash of the machine loses the latest claims: ask the server's operator")
	} else if fsync := config["appendfsync"]; fsync != "always" {
		risks = append(risks, fmt.Sprintf("appendfsync is %q, so a crash of the machine loses the latest claims: set it to always", fsync))
	} else if config["no-appendfsync-on-rewrite"] == "yes" {
		risks = append(risks, "no-appendfsync-on-rewrite is on, so a crash of the machine in a rewrite loses the latest claims: turn it off")
	}
	// A cluster client knows its replicas for what they are, also through Sentinel.
	if _, routed := s.client.(*redis.ClusterClient); info["role"] == "slave" && info["cluster_enabled"] != "1" && !routed {
		risks = append(risks, "this server is a replica, so its primary would see none of its claims: connect to the primary")
	}
	switch replicas, _ := strconv.Atoi(info["connected_slaves"]); {
	case info["role"] == "slave" || replicas == s.replicas:
	case s.replicas == 0:
		risks = append(risks, fmt.Sprintf("replication is asynchronous, so a failover loses the latest claims: set Options.Replicas to %d", replicas))
	case replicas > s.replicas:
		risks = append(risks, fmt.Sprintf("a claim waits for only %d of %d replicas, so a failover to another can lose the latest claims: accept that, or set Options.Replicas to %[2]d", s.replicas, replicas))
	default:
		risks = append(risks, fmt.Sprintf("a claim waits for %d replicas and the server has %d, so every claim fails: add replicas, or lower Options.Replicas", s.replicas, replicas))
	}
	return risks, nil
}
