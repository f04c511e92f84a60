package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.Daemons;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * Ends each asynchronous request's reservation when its response is over, whichever way.
 *
 * <p>A listener is not enough. If a write fails while the server's thread is still on its way out
 * of the request, Tomcat closes the connection and discards the request with no event. So the open
 * requests are also looked at in turn.
 */
final class AsyncRequests implements AutoCloseable {

  private static final long SWEEP_MICROS = 200_000;

  private final Set<Open> open = ConcurrentHashMap.newKeySet();
  private volatile @Nullable ExecutorService sweeper;

  void watch(LimitedServletRequest limited, AsyncContext context, HttpServletResponse response) {
    var request = new Open(limited, context, response);
    open.add(request);
    if (sweeper == null) {
      startSweeping();
    }
    context.addListener(request);
    limited.endIsWatched(cause -> limited.endBrokenOff(cause, response));
  }

  private synchronized void startSweeping() {
    if (sweeper == null) {
      sweeper =
          Daemons.repeat("async-requests", SWEEP_MICROS, () -> open.forEach(Open::endIfDiscarded));
    }
  }

  @Override
  public synchronized void close() {
    ExecutorService started = sweeper;
    if (started != null) {
      started.shutdownNow();
    }
  }

  private final class Open implements AsyncListener {
    private final LimitedServletRequest limited;
    private final HttpServletResponse response;

    /** Noted now, since a discarded response may already be another client's. 0 if none is sent. */
    private final int sentStatus;

    private volatile AsyncContext context;
    private boolean seenDiscarded;

    Open(LimitedServletRequest limited, AsyncContext context, HttpServletResponse response) {
      this.limited = limited;
      this.context = context;
      this.response = response;
      sentStatus = response.isCommitted() ? response.getStatus() : 0;
    }

    /** At second sight, since a context also refuses calls just before its last event. */
    void endIfDiscarded() {
      boolean seenBefore = seenDiscarded;
      seenDiscarded = isDiscarded();
      if (seenBefore && seenDiscarded && open.remove(this)) {
        limited.endUnseen(sentStatus);
      }
    }

    private boolean isDiscarded() {
      try {
        context.getTimeout();
        return false;
      } catch (IllegalStateException discarded) {
        return true;
      }
    }

    @Override
    public void onComplete(AsyncEvent event) {
      open.remove(this);
      limited.end(response.getStatus(), response);
    }

    @Override
    public void onTimeout(AsyncEvent event) {
      limited.brokeOff(null, response);
    }

    @Override
    public void onError(AsyncEvent event) {
      limited.brokeOff(event.getThrowable(), response);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
      context = event.getAsyncContext();
      context.addListener(this);
    }
  }
}
