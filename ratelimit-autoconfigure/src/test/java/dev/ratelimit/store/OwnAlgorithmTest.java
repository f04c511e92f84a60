package dev.ratelimit.store;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.FIXED_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OwnAlgorithmTest extends AllStores {

  private static final Quota QUOTA = Quota.of(100, MINUTE);

  private TestStores.OnRedis redisWith(Algorithm own) {
    return TestStores.redis("own-algorithm", clock, false, List.of(FIXED_WINDOW, own));
  }

  @Test
  void runsInMemoryAndOnRedis() {
    var cooldown = new Cooldown();
    try (var own = redisWith(cooldown)) {
      for (RateLimitStore store : List.of(memory, own.store())) {
        Client client = Client.of(store, cooldown, QUOTA);
        at(0);
        client.take(60);
        at(50_000);
        client.refund(10, client.take(40));
        at(70_000);
        assertThat(client.take(11).retryAfter()).hasSeconds(40);
        assertThat(client.remaining()).isEqualTo(10);
        at(110_000);
        assertThat(client.remaining()).isEqualTo(100);
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          error('cannot be built')                              | cannot be built
          own = nil                                             | returns no table
          own.decode = function() error('cannot decode') end    | cannot decode
          own.available = function() error('cannot count') end  | cannot count
          own.take = function() error('cannot take') end        | cannot take
          own.take = function() return {} end                   | arithmetic
          own.millis_until = function() end                     | arithmetic
          own.delay = function() end                            | arithmetic
          own.encode = function() error('cannot encode') end    | cannot encode
          own.encode = function() end                           | returns no string
          """)
  void faultyLuaFailsOnlyItsOwnRequests(String fault, String message) {
    var faulty = cooldownWith(fault);
    try (var own = redisWith(faulty)) {
      Client good = Client.of(own.store(), FIXED_WINDOW, QUOTA);
      Client bad = Client.of(own.store(), faulty, QUOTA);
      List<CompletableFuture<List<Decision>>> goodAnswers = new ArrayList<>();
      List<CompletableFuture<List<Decision>>> badAnswers = new ArrayList<>();
      long callsBefore = own.calls().get();

      TestStores.whileRedisWaits(
          () -> {
            for (int i = 0; i < 30; i++) {
              goodAnswers.add(own.store().acquire(List.of(good.charge(1))));
              badAnswers.add(own.store().acquire(List.of(good.charge(0), bad.charge(1))));
            }
          });

      assertThat(goodAnswers).allMatch(answer -> answer.join().get(0).allowed());
      assertThat(badAnswers)
          .allSatisfy(answer -> assertThatThrownBy(answer::join).hasMessageContaining(message));
      assertThat(own.calls().get() - callsBefore).as("calls for 60 requests").isLessThan(20);
      assertThat(good.remaining()).isEqualTo(70);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"own.read = function() end", "own.delay = function() return -5 end"})
  void anOptionalFunctionWithNothingToSayChangesNothing(String addition) {
    var quiet = cooldownWith(addition);
    try (var own = redisWith(quiet)) {
      assertThat(Client.of(own.store(), quiet, Quota.of(3, MINUTE)).takeAll()).isEqualTo(3);
    }
  }

  private static Algorithm cooldownWith(String change) {
    String sound = "local own = (function() " + new Cooldown().lua() + " end)()\n";
    return new LuaAlgorithm(sound + change + "\nreturn own");
  }

  @Test
  void mayTakeDebtAndRenew() {
    var renewing = cooldownWith("own.renew = function(s, q, now) s[1] = now + q.window end");
    try (var own = redisWith(renewing)) {
      Client client = Client.of(own.store(), renewing, QUOTA);
      Decision forced = client.force(150);
      assertThat(forced.allowed()).isTrue();
      at(50_000);
      client.renew(forced);
      assertThat(client.take(1).retryAfter()).hasSeconds(60);
    }
  }

  @Test
  void luaThatDoesNotCompileStopsStartUp() {
    assertThatIllegalStateException()
        .isThrownBy(() -> redisWith(new LuaAlgorithm("return { take = ")))
        .withMessageContaining("does not compile");
  }
}
