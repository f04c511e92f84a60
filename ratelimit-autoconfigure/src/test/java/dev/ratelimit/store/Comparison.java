package dev.ratelimit.store;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.store.jdbc.SqlInstance;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Puts the same requests to the model, to memory, to Redis in three ways (singly, with local
 * refusals, and in batches) and to each database in batches, and fails on the first answer that
 * differs in any field.
 */
final class Comparison implements AutoCloseable {

  private record Step(
      String text,
      Function<RateLimitStore, CompletableFuture<?>> request,
      List<Charge> charges,
      List<Decision> answer) {}

  /** The model's receipt for permits in flight, at a store that draws its own at random. */
  private record Holder(RateLimitStore store, long modelReceipt) {}

  private final Map<Holder, Long> receipts = new HashMap<>();
  private final SettableClock clock = new SettableClock();
  private final List<Step> unsent = new ArrayList<>();

  final ModelStore model = new ModelStore(clock);
  final MemoryStore memory = TestStores.memory(clock, Long.MAX_VALUE);
  final TestStores.OnRedis singly = TestStores.redis(clock, false);
  final TestStores.OnRedis refusingLocally = TestStores.redis(clock, true);
  final TestStores.OnRedis batched = TestStores.redisInOrder(clock);
  final List<SqlInstance> databases =
      Stream.of(SqlDatabase.values())
          .map(database -> SqlInstance.started(database, clock))
          .toList();

  long now() {
    return clock.millis();
  }

  /** Sends what was asked at the present time as one batch, then moves the clock. */
  void moveTo(long millis) {
    sendBatch();
    clock.set(Instant.ofEpochMilli(millis));
  }

  List<Decision> acquire(List<Charge> charges) {
    List<Decision> answer = model.acquire(charges).join();
    run(new Step("acquire " + describe(charges), store -> store.acquire(charges), charges, answer));
    return answer;
  }

  void refund(Charge charge, long receipt) {
    change(
        "refund " + describe(List.of(charge)) + " by " + receipt,
        store -> store.refund(charge, receiptAt(store, receipt)));
  }

  void renew(Charge charge, long receipt) {
    change(
        "renew " + describe(List.of(charge)) + " by " + receipt,
        store -> store.renew(charge, receiptAt(store, receipt)));
  }

  private long receiptAt(RateLimitStore store, long modelReceipt) {
    return receipts.getOrDefault(new Holder(store, modelReceipt), modelReceipt);
  }

  void reset(Charge charge) {
    change("reset " + describe(List.of(charge)), store -> store.reset(charge));
  }

  private void change(String text, Function<RateLimitStore, CompletableFuture<?>> request) {
    request.apply(model).join();
    run(new Step(text, request, List.of(), null));
  }

  private void run(Step step) {
    CompletableFuture<?> plain = step.request().apply(singly.store());
    CompletableFuture<?> local = step.request().apply(refusingLocally.store());
    verify("memory", memory, step, step.request().apply(memory).join());
    verify("Redis", singly.store(), step, plain.join());
    verify(
        "Redis with local refusals",
        refusingLocally.store(),
        step,
        withUnasked(step, local.join()));
    unsent.add(step);
  }

  /** Beside a local refusal, the request's other charges are not asked. */
  private static Object withUnasked(Step step, Object answer) {
    if (step.answer() != null
        && answer instanceof List<?> given
        && given.stream().anyMatch(decision -> !((Decision) decision).allowed())) {
      return IntStream.range(0, given.size())
          .mapToObj(
              i -> Decision.UNLIMITED.equals(given.get(i)) ? step.answer().get(i) : given.get(i))
          .toList();
    }
    return answer;
  }

  void sendBatch() {
    List<Step> steps = List.copyOf(unsent);
    unsent.clear();
    List<Runnable> checks = new ArrayList<>();
    for (SqlInstance database : databases) {
      checks.add(send(steps, database.toString(), database.store(), database::whileBusy));
    }
    checks.add(send(steps, "Redis in a batch", batched.store(), TestStores::whileRedisWaits));
    checks.forEach(Runnable::run);
  }

  /** Returns what awaits and verifies the answers. */
  private Runnable send(
      List<Step> steps, String name, RateLimitStore store, Consumer<Runnable> whileStoreWaits) {
    List<CompletableFuture<?>> answers = new ArrayList<>();
    Runnable send = () -> steps.forEach(step -> answers.add(step.request().apply(store)));
    if (steps.size() > 2) {
      whileStoreWaits.accept(send);
    } else {
      send.run();
    }
    return () -> {
      for (int i = 0; i < steps.size(); i++) {
        verify(name, store, steps.get(i), answers.get(i).join());
      }
    };
  }

  private void verify(String name, RateLimitStore store, Step step, Object answer) {
    for (int i = 0; i < step.charges().size(); i++) {
      Decision expected = step.answer().get(i);
      Decision given = (Decision) ((List<?>) answer).get(i);
      if (step.charges().get(i).keyspace().algorithm().holdsInFlight() && expected.receipt() != 0) {
        receipts.put(new Holder(store, expected.receipt()), given.receipt());
        expected = withReceipt(expected, given.receipt());
      }
      assertEquals(expected, given, () -> name + " at " + now() + ": " + step.text());
    }
  }

  private static Decision withReceipt(Decision d, long receipt) {
    return new Decision(
        d.status(),
        d.limit(),
        d.remaining(),
        d.waitMillis(),
        d.resetMillis(),
        d.decidedAt(),
        receipt);
  }

  private static List<String> describe(List<Charge> charges) {
    return charges.stream()
        .map(charge -> charge + " " + charge.key() + " " + charge.quota() + " " + charge.kind())
        .toList();
  }

  @Override
  public void close() {
    memory.close();
    singly.close();
    refusingLocally.close();
    batched.close();
    databases.forEach(SqlInstance::close);
  }
}
