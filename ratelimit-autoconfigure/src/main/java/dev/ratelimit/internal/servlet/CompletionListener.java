package dev.ratelimit.internal.servlet;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletResponse;

/** Ends an asynchronous request's reservation when its response is complete, whichever way. */
record CompletionListener(LimitedServletRequest limited, HttpServletResponse response)
    implements AsyncListener {

  @Override
  public void onComplete(AsyncEvent event) {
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
    event.getAsyncContext().addListener(this);
  }
}
