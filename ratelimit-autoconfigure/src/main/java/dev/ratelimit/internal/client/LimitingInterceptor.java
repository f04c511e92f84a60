package dev.ratelimit.internal.client;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;

/** Limits a RestClient or a RestTemplate. The calling thread waits. */
public final class LimitingInterceptor implements ClientHttpRequestInterceptor {
  private final Supplier<OutboundLimiter> limiter;

  public LimitingInterceptor(Supplier<OutboundLimiter> limiter) {
    this.limiter = limiter;
  }

  /** A client that is customized twice is still charged once. */
  public void addTo(List<ClientHttpRequestInterceptor> interceptors) {
    if (interceptors.stream().noneMatch(LimitingInterceptor.class::isInstance)) {
      interceptors.add(this);
    }
  }

  @Override
  public ClientHttpResponse intercept(
      HttpRequest request, byte[] body, ClientHttpRequestExecution execution) throws IOException {
    OutboundCall call =
        limiter.get().callTo(request.getMethod().name(), request.getURI(), request.getHeaders());
    if (call == null) {
      return execution.execute(request, body);
    }
    call.awaitTurn();
    ClientHttpResponse response = null;
    try {
      response = execution.execute(request, body);
      return call.answered(response.getStatusCode().value(), response.getHeaders())
          ? new ResponseInFlight(response, call)
          : response;
    } catch (IOException | RuntimeException | Error e) {
      call.failed();
      if (response != null) {
        response.close();
      }
      throw e;
    }
  }

  private record ResponseInFlight(ClientHttpResponse response, OutboundCall call)
      implements ClientHttpResponse {

    @Override
    public HttpStatusCode getStatusCode() throws IOException {
      return response.getStatusCode();
    }

    @Override
    public String getStatusText() throws IOException {
      return response.getStatusText();
    }

    @Override
    public HttpHeaders getHeaders() {
      return response.getHeaders();
    }

    /** A caller who is handed the stream closes only that. */
    @Override
    public InputStream getBody() throws IOException {
      return new FilterInputStream(response.getBody()) {
        @Override
        public void close() throws IOException {
          call.end();
          super.close();
        }
      };
    }

    @Override
    public void close() {
      call.end();
      response.close();
    }
  }
}
