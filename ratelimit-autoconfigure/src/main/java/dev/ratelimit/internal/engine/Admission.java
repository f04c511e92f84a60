package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Key;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A call's claims on their way to a verdict: ask the stores, wait in line while permits may still
 * come in time, and sit out any pacing delay.
 *
 * <p>Nothing here waits. Each step either gives the verdict, or names a future and the step that
 * follows it. A front that may block drives the steps with {@link #join}, and any other with {@link
 * #future}; it calls one of them, once.
 */
public final class Admission {

  /** How often the first in line asks again for permits that another instance's calls may free. */
  private static final long RUNNING_CALLS_POLL_MILLIS = 25;

  /** How often it asks again in any case, so that a reset, a refund or a raised limit is seen. */
  private static final long MAX_POLL_MILLIS = 1000;

  /**
   * A login that waits behind other attempts gives up once none has been admitted for this long.
   */
  private static final long LOGIN_STALL_MILLIS = 10_000;

  private final Engine engine;
  private final CallReservation reservation;
  private final List<Claim> claims;
  private final boolean waits;

  private Supplier<@Nullable Verdict> next = this::start;
  private @Nullable CompletableFuture<?> reply;
  private volatile @Nullable CompletableFuture<?> pause;
  private volatile boolean abandoned;

  private long startedAtNanos;
  private boolean hasWaited;
  private boolean askedAStore;
  private WaitingLines.@Nullable Place place;
  private @Nullable Key seat;

  Admission(Engine engine, CallReservation reservation, List<Claim> claims, boolean waits) {
    this.engine = engine;
    this.reservation = reservation;
    this.claims = claims;
    this.waits = waits;
  }

  /** Waits for the verdict. An interrupt ends a wait for permits with a refusal, and stays set. */
  public Verdict join() {
    Verdict verdict = start();
    while (verdict == null) {
      try {
        if (reply != null) {
          reply.join();
        } else {
          Objects.requireNonNull(pause).get();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        abandon();
      } catch (CompletionException | CancellationException | ExecutionException readByTheNextStep) {
        // Each group of a round reads its own failure.
      }
      verdict = next.get();
    }
    return verdict;
  }

  /**
   * The verdict, already there if no store or wait is involved. Otherwise it may complete on a
   * store's own thread, so what follows must not block, or must move to {@link Engine#callbacks}.
   */
  public CompletableFuture<Verdict> future() {
    Verdict verdict = next.get();
    return verdict != null ? CompletableFuture.completedFuture(verdict) : laterVerdict();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // the inner future is composed
  private CompletableFuture<Verdict> laterVerdict() {
    return (reply != null
            ? reply.handle((answer, failure) -> future())
            : Objects.requireNonNull(pause)
                .handleAsync((turn, failure) -> future(), engine.callbacks()))
        .thenCompose(Function.identity());
  }

  /** The same for a thread that waits for the stores' first answers, but not for permits. */
  public CompletableFuture<Verdict> futureOnceStoresAnswer() {
    Verdict verdict = start();
    while (verdict == null && reply != null) {
      reply.exceptionally(readByTheNextStep -> null).join();
      verdict = next.get();
    }
    return verdict != null ? CompletableFuture.completedFuture(verdict) : laterVerdict();
  }

  /** Ends any wait with a refusal. */
  void abandon() {
    abandoned = true;
    CompletableFuture<?> current = pause;
    if (current != null) {
      current.complete(null);
    }
  }

  boolean wasAbandoned() {
    return abandoned;
  }

  private @Nullable Verdict afterReply(
      CompletableFuture<?> awaited, Supplier<@Nullable Verdict> step) {
    if (awaited.isDone()) {
      return step.get();
    }
    askedAStore = true;
    reply = awaited;
    next = step;
    return null;
  }

  private @Nullable Verdict afterPause(
      CompletableFuture<?> awaited, long atMostMillis, Supplier<@Nullable Verdict> step) {
    reply = null;
    next = step;
    pause = awaited.completeOnTimeout(null, atMostMillis, TimeUnit.MILLISECONDS);
    hasWaited = true;
    if (!engine.waitingRoom.register(this) || abandoned) {
      abandon();
    }
    return null;
  }

  private @Nullable Verdict start() {
    if (claims.isEmpty()) {
      return Verdict.NOTHING_DUE;
    }
    for (Claim claim : claims) {
      if (waits && (claim.maxWaitMillis() > 0 || isLogin(claim))) {
        startedAtNanos = System.nanoTime();
        if (place == null
            && claim.cost() > 0
            && !Objects.requireNonNull(claim.charge()).neverFits()) {
          place = engine.lines.joinIfFormed(claim);
        }
      }
    }
    return place == null ? ask() : lookAhead(place);
  }

  /**
   * A request's login waits for running attempts with no max-wait, as most of them are refunded.
   */
  private boolean isLogin(Claim claim) {
    return reservation.inRequest && claim.rule().count() == Count.FAILED_LOGINS;
  }

  private @Nullable Verdict ask() {
    var round =
        new Round(
            engine, hasWaited ? claims.stream().map(this::withTimeLeft).toList() : claims, true);
    return round.answered().isDone()
        ? read(round)
        : afterReply(round.answered(), () -> read(round));
  }

  private Claim withTimeLeft(Claim claim) {
    return claim.maxWaitMillis() == 0 ? claim : claim.waitingUpTo(millisLeft(claim));
  }

  private long millisLeft(Claim claim) {
    long spent = (System.nanoTime() - startedAtNanos) / 1_000_000;
    return claim.maxWaitMillis() == 0 ? 0 : Math.max(0, claim.maxWaitMillis() - spent);
  }

  private @Nullable Verdict read(Round round) {
    round.read();
    return round.answered().isDone()
        ? judge(round)
        : afterReply(round.answered(), () -> judge(round));
  }

  private @Nullable Verdict judge(Round round) {
    if (!round.isRefused()) {
      return admit(round);
    }
    round.undo();
    Answer awaited = waits && !abandoned ? worthWaitingFor(round) : null;
    if (awaited == null || !takeSeat(awaited.claim)) {
      round.answers.forEach(answer -> answer.conclude(engine.reporter));
      return finish(round.answers);
    }
    WaitingLines.Place current = place;
    if (current == null || !current.claim.sharesKeyWith(awaited.claim)) {
      leaveLine(false);
      current = engine.lines.join(original(awaited.claim), awaited);
      place = current;
      if (!current.isFirst()) {
        return lookAhead(current);
      }
    }
    long poll = awaited.awaitsRunningCalls() ? RUNNING_CALLS_POLL_MILLIS : MAX_POLL_MILLIS;
    return afterPause(
        current.nextRefund(awaited),
        Math.min(poll, awaited.decided().waitMillis()),
        () -> abandoned ? finishRefused(awaited) : ask());
  }

  private Claim original(Claim asked) {
    return claims.stream().filter(asked::sharesKeyWith).findFirst().orElseThrow();
  }

  /** The refusal with the longest wait, if every refusal may end in its claim's time. */
  private @Nullable Answer worthWaitingFor(Round round) {
    Answer longest = null;
    for (Answer answer : round.answers) {
      if (answer.refuses()) {
        if (!mayEndInTime(answer)) {
          return null;
        }
        boolean longer =
            longest == null || answer.decided().waitMillis() > longest.decided().waitMillis();
        longest = longer ? answer : longest;
      }
    }
    return longest;
  }

  private boolean mayEndInTime(Answer refusal) {
    Decision decision = refusal.decided();
    long left = millisLeft(original(refusal.claim));
    if (refusal.awaitsRunningCalls()) {
      return left > 0
          || (isLogin(refusal.claim)
              && (place == null || place.millisSinceProgress() < LOGIN_STALL_MILLIS));
    }
    // No wait lifts the first two, and an outage must not hold the server's threads.
    if (decision.neverFits()
        || refusal.claim.bannedMillis() > 0
        || (decision.storeFailed() && reservation.inRequest)) {
      return false;
    }
    // A paced caller's turn comes when the whole queue has drained.
    long needed =
        Math.max(
            decision.waitMillis(), refusal.rule.algorithm().paces() ? decision.resetMillis() : 0);
    return left > 0 && needed <= left;
  }

  /** Behind others in a line: leaves at once if their permits and these cannot all come in time. */
  private @Nullable Verdict lookAhead(WaitingLines.Place behind) {
    CompletableFuture<Long> forecast = behind.leastWaitMillis();
    return afterReply(
        forecast,
        () -> {
          long least = forecast.join();
          long left =
              isLogin(behind.claim) && behind.awaitsRunningCalls()
                  ? Long.MAX_VALUE
                  : millisLeft(behind.claim);
          if (least > left || !takeSeat(behind.claim)) {
            return finishRefused(behind.refusal(least));
          }
          return afterPause(
              behind.turn,
              left,
              () -> behind.isFirst() && !abandoned ? ask() : finishRefused(behind.refusal(0)));
        });
  }

  /** A request that waits holds a server's thread or connection, so there are only so many. */
  private boolean takeSeat(Claim claim) {
    // Logins wait only while others run, and a correct one must never be refused.
    if (seat == null && reservation.inRequest && !isLogin(claim)) {
      seat = engine.waitingRoom.takeSeat(claim.key()) ? claim.key() : null;
      return seat != null;
    }
    return true;
  }

  private @Nullable Verdict admit(Round round) {
    leaveLine(true);
    round.answers.forEach(answer -> answer.conclude(engine.reporter));
    Answer slowest = waits ? round.slowest() : null;
    if (slowest != null && !takeSeat(slowest.claim)) {
      round.undo();
      return finishRefused(refusedForItsDelay(slowest));
    }
    List<HeldCharge> held = reservation.hold(round.answers);
    if (slowest == null) {
      return finish(round.answers);
    }
    return afterPause(
        new CompletableFuture<Void>(),
        slowest.delayMillis(),
        () -> {
          if (!abandoned) {
            return finish(round.answers);
          }
          // Going ahead early would break the pace.
          reservation.giveBack(held::contains);
          return finishRefused(refusedForItsDelay(slowest));
        });
  }

  private static Answer refusedForItsDelay(Answer paced) {
    paced.refuseFor(paced.delayMillis());
    return paced;
  }

  private Verdict finishRefused(Answer refusal) {
    refusal.shortenWaitForRunningCalls();
    return finish(List.of(refusal));
  }

  private Verdict finish(List<Answer> answers) {
    leaveLine(false);
    if (seat != null) {
      engine.waitingRoom.leaveSeat(seat);
    }
    if (hasWaited) {
      engine.waitingRoom.unregister(this);
    }
    var verdict = new Verdict(answers);
    for (Answer answer : answers) {
      if (verdict.refusal() == null || answer.refuses()) {
        engine.reporter.decided(answer.claim, answer.decided());
      }
    }
    reservation.decided(verdict, !askedAStore && !hasWaited);
    return verdict;
  }

  private void leaveLine(boolean admitted) {
    if (place != null) {
      place.leave(admitted);
      place = null;
    }
  }
}
