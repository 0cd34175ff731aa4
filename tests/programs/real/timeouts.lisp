;;; SBCL leaves a sleep by unwinding out of its SIGALRM handler, and stops threads for the
;;; collector with another signal. It also catches a stack overflow at a guard page.
(defun churn ()
  (loop for i below 3000 sum (length (make-list (+ 500 i)))))

(defun bottomless (depth)
  (1+ (bottomless (1+ depth))))

(dotimes (i 3)
  (print (handler-case (with-timeout 0.02 (sleep 60) :slept)
           (timeout () :timed-out))))
(print (mapcar #'sb-thread:join-thread
               (loop repeat 2 collect (sb-thread:make-thread #'churn))))
(print (handler-case (bottomless 0)
         (storage-condition () :overflowed)))
(print (churn))
