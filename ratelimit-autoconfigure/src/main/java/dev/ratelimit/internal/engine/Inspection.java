package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Reads and resets a claim's key, block included. Each tells whether the store answered. */
final class Inspection {

  private Inspection() {}

  /** Gives the claim the answer that it would get, and charges nothing. */
  static boolean peek(Claim claim, RateLimitStore store) {
    List<Charge> charges = new ArrayList<>(2);
    claim.ask(store, charges);
    charges.replaceAll(Charge::asCheck);
    List<Decision> answers =
        StoreCalls.acquire(store, charges).exceptionally(failure -> List.of()).join();
    if (!answers.isEmpty()) {
      claim.read(answers.iterator(), false);
    }
    return !answers.isEmpty();
  }

  static boolean reset(Claim claim, RateLimitStore store) {
    List<Charge> charges = new ArrayList<>(List.of(claim.limited()));
    if (claim.block != null) {
      charges.addAll(claim.block.charges());
    }
    return CompletableFuture.allOf(
            charges.stream()
                .map(each -> StoreCalls.reset(store, each))
                .toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> failure == null)
        .join();
  }
}
