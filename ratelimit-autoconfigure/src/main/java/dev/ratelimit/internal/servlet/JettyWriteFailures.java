package dev.ratelimit.internal.servlet;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.eclipse.jetty.http.MetaData;
import org.eclipse.jetty.server.HttpStream;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Callback;

/** Reports a failed write. Jetty tells only the writer, and leaves the request open. */
final class JettyWriteFailures extends HttpStream.Wrapper {

  private final Consumer<Throwable> listener;

  private JettyWriteFailures(HttpStream stream, Consumer<Throwable> listener) {
    super(stream);
    this.listener = listener;
  }

  static void watch(Request request, Consumer<Throwable> listener) {
    request.addHttpStreamWrapper(stream -> new JettyWriteFailures(stream, listener));
  }

  @Override
  public void send(
      MetaData.Request request,
      MetaData.Response response,
      boolean last,
      ByteBuffer content,
      Callback callback) {
    super.send(
        request,
        response,
        last,
        content,
        new Callback.Nested(callback) {
          @Override
          public void failed(Throwable cause) {
            try {
              listener.accept(cause);
            } finally {
              super.failed(cause);
            }
          }
        });
  }
}
