// The functions that Flink's q13 and q14 call.

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.functions.TableFunction;

public class Functions {
    public static class SideInput extends TableFunction<String> {
        private static final long serialVersionUID = 1;
        private transient Map<Long, String> labels;

        @Override
        public void open(FunctionContext context) {
            labels = new HashMap<>();
            for (long id = 0; id < 10_000; id++) labels.put(id, Long.toString(id));
        }

        public void eval(Long id) {
            String label = labels.get(id);
            if (label != null) collect(label);
        }
    }

    // It takes Flink's own strings, which saves decoding them. The letter is ASCII.
    public static class CountChar extends ScalarFunction {
        private static final long serialVersionUID = 1;

        public long eval(@DataTypeHint(value = "STRING", bridgedTo = StringData.class)
                         StringData text, String letter) {
            long count = 0;
            for (byte unit : text.toBytes()) count += unit == letter.charAt(0) ? 1 : 0;
            return count;
        }
    }
}
