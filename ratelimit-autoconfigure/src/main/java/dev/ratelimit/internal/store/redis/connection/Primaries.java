package dev.ratelimit.internal.store.redis.connection;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Which primary serves each slot. All servers are asked at once and the first answer is taken, so a
 * frozen one delays nothing. That answer may be out of date, so it is believed only about the slots
 * in doubt: those whose primary is unknown or has failed.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class Primaries implements AutoCloseable {

  private static final long SEARCH_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Dialer dialer;
  private final Executor connector;
  private final Duration timeout;
  private final AtomicReferenceArray<@Nullable Address> owners =
      new AtomicReferenceArray<>(ClusterSlotHashUtil.SLOT_COUNT);

  private volatile Layout layout;

  /** The nodes that a Cluster has named, since its seeds may all be gone one day. */
  private volatile List<Address> members = List.of();

  private volatile Set<Address> all = Set.of();

  /** Nodes that a redirection has named, which may have taken over further slots. */
  private final Set<Address> newOwners = ConcurrentHashMap.newKeySet();

  /** The one sentinel that is followed, because during a failover they disagree. */
  private final AtomicReference<@Nullable Node> sentinel = new AtomicReference<>();

  private CompletableFuture<?> search = CompletableFuture.completedFuture(true);
  private long searchedAtNanos = System.nanoTime() - SEARCH_GAP_NANOS;

  Primaries(Dialer dialer, Executor connector, Duration timeout) {
    this.dialer = dialer;
    this.connector = connector;
    this.timeout = timeout;
    layout = dialer.layout();
    if (layout.kind() == Layout.Kind.SINGLE) {
      believe(SlotMap.allAt(layout.seeds().get(0)), (known, told) -> true);
    }
  }

  Dialer dialer() {
    return dialer;
  }

  CompletableFuture<Node> dial(Address address) {
    return CompletableFuture.supplyAsync(() -> dialer.dial(address), connector);
  }

  boolean isCluster() {
    return layout.kind() == Layout.Kind.CLUSTER;
  }

  @Nullable Address ownerOf(int slot) {
    return owners.get(slot);
  }

  Set<Address> all() {
    return all;
  }

  /** Takes note of a redirection. It also shows a single endpoint to be one node of a Cluster. */
  void moved(int slot, Address owner) {
    if (!isCluster()) {
      layout = new Layout(Layout.Kind.CLUSTER, List.copyOf(all));
    }
    owners.set(slot, owner);
    newOwners.add(owner);
  }

  /** Finds the primaries that are unknown. Callers share a search that is under way. */
  synchronized CompletableFuture<?> findUnknown() {
    if (search.isDone()) {
      search = findInPlaceOf(null);
    }
    return search;
  }

  /** Finds every primary, also one that no call has been sent to. */
  CompletableFuture<List<Address>> findAll() {
    return askEveryServer()
        .thenApply(map -> map.ranges().stream().map(SlotMap.Range::primary).distinct().toList());
  }

  /** Finds who now serves the slots of a primary that has failed. */
  CompletableFuture<?> findInPlaceOf(@Nullable Address failed) {
    return askEveryServer()
        .thenAccept(
            map -> believe(map, (known, told) -> !isCluster() || Objects.equals(known, failed)));
  }

  /** Keeps up with changes that no call fails for: a planned failover, or a resharding. */
  synchronized void follow() {
    if (!search.isDone()) {
      return;
    }
    Node followed = sentinel.get();
    if (followed != null) {
      search =
          ask(followed, layout.seeds().get(0))
              .thenAccept(map -> believe(map, (known, told) -> sentinel.get() == followed))
              .whenComplete((done, failure) -> unfollowIf(failure != null, followed));
    } else if (System.nanoTime() - searchedAtNanos > SEARCH_GAP_NANOS) {
      searchedAtNanos = System.nanoTime();
      if (layout.kind() == Layout.Kind.SENTINEL) {
        search = findInPlaceOf(null);
      }
      for (Address owner : List.copyOf(newOwners)) {
        newOwners.remove(owner);
        askAll(List.of(owner)).thenAccept(map -> believe(map, (known, told) -> told.equals(owner)));
      }
    }
  }

  private void unfollowIf(boolean lost, Node followed) {
    if (lost && sentinel.compareAndSet(followed, null)) {
      followed.close();
    }
  }

  private CompletableFuture<SlotMap> askEveryServer() {
    return layout.kind() == Layout.Kind.SINGLE
        ? CompletableFuture.completedFuture(SlotMap.allAt(layout.seeds().get(0)))
        : askAll(Stream.concat(layout.seeds().stream(), members.stream()).distinct().toList());
  }

  private CompletableFuture<SlotMap> askAll(List<Address> servers) {
    var first = new CompletableFuture<SlotMap>();
    CompletableFuture.allOf(
            servers.stream()
                .map(server -> askForFirst(server, first))
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(
            failure -> {
              first.completeExceptionally(failure);
              return null;
            });
    return first;
  }

  private CompletableFuture<?> askForFirst(Address server, CompletableFuture<SlotMap> first) {
    return CompletableFuture.supplyAsync(() -> dialer.dialSeed(server), connector)
        .thenCompose(
            node ->
                ask(node, server)
                    .whenComplete(
                        (map, failure) -> {
                          boolean follows =
                              map != null
                                  && first.complete(map)
                                  && layout.kind() == Layout.Kind.SENTINEL;
                          Node spare = follows ? sentinel.getAndSet(node) : node;
                          if (spare != null) {
                            spare.close();
                          }
                        }));
  }

  private CompletableFuture<SlotMap> ask(Node node, Address address) {
    return SlotMap.ask(node, address, layout).orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS);
  }

  /**
   * Adopts the map's primary for each slot that has none, or where {@code givesWay} accepts the
   * known and the told one.
   */
  private synchronized void believe(SlotMap map, BiPredicate<Address, Address> givesWay) {
    members = map.members();
    if (!isCluster() && all.equals(Set.of(map.ranges().get(0).primary()))) {
      return;
    }
    for (SlotMap.Range range : map.ranges()) {
      for (int slot = range.first(); slot <= range.last(); slot++) {
        Address known = owners.get(slot);
        if (known == null || givesWay.test(known, range.primary())) {
          owners.set(slot, range.primary());
        }
      }
    }
    all =
        IntStream.range(0, owners.length())
            .mapToObj(owners::get)
            .filter(Objects::nonNull)
            .collect(Collectors.toUnmodifiableSet());
  }

  @Override
  public void close() {
    dialer.close();
  }
}
