-- `freshet demo` runs the other files, with its own broker in place of this one.
CREATE CONNECTION kafka TO KAFKA (BROKER :'KAFKA_BROKER');
