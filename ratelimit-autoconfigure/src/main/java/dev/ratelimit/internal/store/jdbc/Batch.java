package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.store.Accounting;
import dev.ratelimit.internal.store.UsageBytes;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The requests that share one transaction. It decides them in order, on the rows as read. */
final class Batch {

  private static final ThrottledLog log = new ThrottledLog(Batch.class);
  private static final byte[] UNUSED = {};

  /** One row, on its way through the transaction. */
  private static final class Key {
    boolean mayChange;
    byte @Nullable [] saved;
    @Nullable Usage usage;
    boolean changed;
    @Nullable RuntimeException failure;

    void forget() {
      saved = null;
      usage = null;
    }
  }

  /** One request with its rows, in the order of its charges. */
  private static final class Call {
    final Request request;
    final List<Key> keys = new ArrayList<>(1);
    List<Decision> decisions = List.of();
    @Nullable RuntimeException failure;

    Call(Request request) {
      this.request = request;
    }
  }

  private final Map<String, Key> keys = new TreeMap<>();
  private final List<Call> calls = new ArrayList<>();
  private int newRows;

  Batch(List<Request> requests, RowIds ids) {
    for (Request request : requests) {
      var call = new Call(request);
      for (Charge charge : request.charges) {
        Key key = keys.computeIfAbsent(ids.of(charge), id -> new Key());
        key.mayChange |= request.operation != Request.Operation.ACQUIRE || charge.mayWrite();
        call.keys.add(key);
      }
      calls.add(call);
    }
  }

  List<String> ids() {
    return List.copyOf(keys.keySet());
  }

  /** Sorted. A key that is only asked about needs neither a lock nor a row. */
  List<String> idsToLock() {
    return keys.entrySet().stream()
        .filter(each -> each.getValue().mayChange)
        .map(Map.Entry::getKey)
        .toList();
  }

  /** How many of the locked rows held nothing. */
  int newRows() {
    return newRows;
  }

  /** Gives the rows that have changed. A fault in one algorithm fails only its own requests. */
  List<Dialect.Row> decide(Map<String, byte[]> states, long now) {
    keys.forEach(
        (id, key) -> {
          key.saved = states.get(id);
          newRows += key.mayChange && key.saved == null ? 1 : 0;
        });
    for (Call call : calls) {
      try {
        apply(call, now);
      } catch (RuntimeException e) {
        call.failure = e;
      }
    }
    List<Dialect.Row> changed = new ArrayList<>();
    keys.forEach(
        (id, key) -> {
          try {
            if (key.changed) {
              changed.add(rowOf(id, key.usage));
            }
          } catch (RuntimeException e) {
            key.failure = e;
          }
        });
    return changed;
  }

  private static Dialect.Row rowOf(String id, @Nullable Usage usage) {
    return usage == null
        ? new Dialect.Row(id, 0, UNUSED)
        : new Dialect.Row(id, usage.expiresAt, UsageBytes.save(usage));
  }

  private static void apply(Call call, long now) {
    Request request = call.request;
    if (request.operation == Request.Operation.ACQUIRE) {
      acquire(call, now);
      return;
    }
    Charge charge = request.charges.get(0);
    Key key = call.keys.get(0);
    boolean staysInUse =
        switch (request.operation) {
          case REFUND -> Accounting.refund(charge, usageOf(key, charge), now, request.receipt);
          case RENEW -> Accounting.renew(charge, usageOf(key, charge), now, request.receipt);
          // A probe resets a key of its own, since a database that cannot write still reads.
          default -> false;
        };
    key.changed = true;
    if (!staysInUse) {
      key.forget();
    }
  }

  private static void acquire(Call call, long now) {
    List<Charge> charges = call.request.charges;
    var usages = new Usage[charges.size()];
    Arrays.setAll(usages, i -> usageOf(call.keys.get(i), charges.get(i)));
    call.decisions = Accounting.decideAll(charges, usages, now);
    boolean allFit = call.decisions.stream().allMatch(Decision::allowed);
    for (int i = 0; i < usages.length; i++) {
      Charge charge = charges.get(i);
      Decision decision = call.decisions.get(i);
      call.keys.get(i).changed |= allFit && charge.mayWrite();
      if (decision.status() == Decision.Status.REFUSED) {
        long untilOneMore = usages[i].millisUntil(charge.quota(), now, decision.remaining() + 1);
        call.request.refusalIsSteadyFor(i, untilOneMore);
      }
    }
  }

  private static Usage usageOf(Key key, Charge charge) {
    if (key.usage == null) {
      key.usage = load(charge.keyspace(), key.saved);
    }
    return key.usage;
  }

  private static Usage load(Keyspace keyspace, byte @Nullable [] saved) {
    if (saved != null) {
      try {
        return UsageBytes.load(keyspace.algorithm(), saved);
      } catch (IOException e) {
        log.warn("A saved state of " + keyspace.id() + " is damaged, and starts afresh: " + e);
      }
    }
    return keyspace.algorithm().newUsage();
  }

  /** Once the transaction has committed. */
  void answer() {
    for (Call call : calls) {
      RuntimeException failure = call.failure;
      for (Key key : call.keys) {
        failure = failure != null ? failure : key.failure;
      }
      if (failure == null) {
        call.request.answer(call.decisions);
      } else {
        log.warn("An algorithm failed, so its rule's failure-policy applies: " + failure);
        call.request.fail(failure);
      }
    }
  }
}
