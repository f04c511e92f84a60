package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.FormFields;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import org.springframework.web.util.WebUtils;

/**
 * Lets rules read a POST's parameters and leaves the request as it came. Asked for any parameter, a
 * container uses up the body of a form or an upload. So the query is looked at first, and a form is
 * read here. This then stands in for the request, with both the form's bytes and its fields.
 */
final class BodyKeepingRequest extends HttpServletRequestWrapper {

  private final boolean isForm;
  private final int maxFormBytes;
  private @Nullable ServletInputStream body;
  private @Nullable BufferedReader reader;
  private @Nullable Map<String, List<String>> form;

  private BodyKeepingRequest(HttpServletRequest request, boolean isForm, int maxFormBytes) {
    super(request);
    this.isForm = isForm;
    this.maxFormBytes = maxFormBytes;
  }

  /** Null if the request's parameters can be read without harm. */
  static @Nullable BodyKeepingRequest of(HttpServletRequest request, int maxFormBytes) {
    String type = request.getContentType();
    boolean isForm = StringUtils.startsWithIgnoreCase(type, "application/x-www-form-urlencoded");
    return ((isForm && request.getMethod().equals("POST"))
                || StringUtils.startsWithIgnoreCase(type, "multipart/"))
            && WebUtils.getNativeRequest(request, BodyKeepingRequest.class) == null
        ? new BodyKeepingRequest(request, isForm, maxFormBytes)
        : null;
  }

  /** Whether the body was read, so that the application needs this in place of the request. */
  boolean holdsBody() {
    return body != null;
  }

  @Override
  public @Nullable String getParameter(String name) {
    List<String> inQuery = form == null ? query().get(name) : null;
    if (inQuery != null) {
      return inQuery.get(0);
    }
    String[] values = isTooLarge() ? null : getParameterValues(name);
    return values == null || values.length == 0 ? null : values[0];
  }

  @Override
  public String @Nullable [] getParameterValues(String name) {
    List<String> inForm = form().get(name);
    String[] others = super.getParameterValues(name);
    return inForm == null
        ? others
        : StringUtils.concatenateStringArrays(others, inForm.toArray(String[]::new));
  }

  @Override
  public Enumeration<String> getParameterNames() {
    return Collections.enumeration(getParameterMap().keySet());
  }

  @Override
  public Map<String, String[]> getParameterMap() {
    Set<String> inForm = form().keySet();
    Map<String, String[]> all = new LinkedHashMap<>(super.getParameterMap());
    inForm.forEach(name -> all.put(name, Objects.requireNonNull(getParameterValues(name))));
    return Collections.unmodifiableMap(all);
  }

  private Map<String, List<String>> query() {
    return FormFields.parse(getQueryString(), StandardCharsets.UTF_8);
  }

  /** The form's fields, as far as the container does not know them. */
  private Map<String, List<String>> form() {
    if (form == null) {
      form = isForm && !isTooLarge() ? FormFields.parse(readForm(), charset()) : Map.of();
      // An earlier filter may have had the form parsed and kept its body, as a mock request has.
      if (!form.isEmpty()
          && super.getParameterMap().values().stream().mapToInt(values -> values.length).sum()
              > query().values().stream().mapToInt(List::size).sum()) {
        form = Map.of();
      }
    }
    return form;
  }

  private boolean isTooLarge() {
    return isForm && getContentLengthLong() > maxFormBytes;
  }

  /** Empty if the form turns out too large, or cannot be read. */
  private String readForm() {
    try {
      InputStream original = super.getInputStream();
      byte[] start = original.readNBytes(maxFormBytes + 1);
      boolean whole = start.length <= maxFormBytes;
      var read = new ByteArrayInputStream(start);
      body = new ReplayedBody(whole ? read : new SequenceInputStream(read, original));
      return whole ? new String(start, charset()) : "";
    } catch (IOException | IllegalStateException brokenOrTaken) {
      return "";
    }
  }

  private Charset charset() {
    try {
      return Charset.forName(getCharacterEncoding());
    } catch (IllegalArgumentException noneOrUnknown) {
      return StandardCharsets.ISO_8859_1;
    }
  }

  @Override
  public ServletInputStream getInputStream() throws IOException {
    return body != null ? body : super.getInputStream();
  }

  @Override
  public BufferedReader getReader() throws IOException {
    if (body != null && reader == null) {
      reader = new BufferedReader(new InputStreamReader(body, charset()));
    }
    return reader != null ? reader : super.getReader();
  }

  private static final class ReplayedBody extends ServletInputStream {

    private final InputStream bytes;
    private boolean finished;

    ReplayedBody(InputStream bytes) {
      this.bytes = bytes;
    }

    @Override
    public int read() throws IOException {
      return noting(bytes.read());
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      return noting(bytes.read(buffer, offset, length));
    }

    private int noting(int result) {
      finished |= result < 0;
      return result;
    }

    @Override
    public boolean isFinished() {
      return finished;
    }

    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public void setReadListener(ReadListener listener) {
      try {
        listener.onDataAvailable();
        listener.onAllDataRead();
      } catch (IOException e) {
        listener.onError(e);
      }
    }
  }
}
