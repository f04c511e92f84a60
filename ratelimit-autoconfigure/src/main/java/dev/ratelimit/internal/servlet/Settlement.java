package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.engine.Ending;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/** Tells a request's ledger the outcome, when the request completes. */
record Settlement(ServletInboundRequest visit, HttpServletResponse response, boolean securedPost)
    implements AsyncListener {

  void settleWhenDone(HttpServletRequest request, boolean threw) {
    if (threw) {
      visit.progress.failed();
    }
    if (request.isAsyncStarted()) {
      request.getAsyncContext().addListener(this);
    } else {
      settle();
    }
  }

  private void settle() {
    boolean failed = visit.progress.hasFailed(response.getStatus(), securedPost);
    visit.reservation().end(failed ? Ending.FAILED : Ending.SUCCEEDED, null);
  }

  @Override
  public void onComplete(AsyncEvent event) {
    settle();
  }

  @Override
  public void onTimeout(AsyncEvent event) {
    visit.progress.failed();
  }

  @Override
  public void onError(AsyncEvent event) {
    visit.progress.failed();
  }

  @Override
  public void onStartAsync(AsyncEvent event) {
    event.getAsyncContext().addListener(this);
  }
}
